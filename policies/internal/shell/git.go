package shell

import (
	"slices"
	"strings"
)

// git lets a rule for "git push" see "git -C dir push", and reads the commands that git is told to run.
func (w *walker) git(text string, words []Word) {
	rest := words[1:]
	for len(rest) > 1 && strings.HasPrefix(rest[0].Text, "-") {
		option, value := rest[0].Text, rest[1]
		if strings.Contains(strings.ToLower(option+value.Text), "alias.") {
			w.unclear(text, "an alias changes what a name runs")
		}
		switch {
		case option == "-c":
			key, setting, _ := strings.Cut(value.Text, "=")
			w.gitSetting(text, key, Word{Text: setting, Form: value.Form})
		case strings.HasPrefix(option, "--config-env"):
			w.opaque(text, "a variable gives git a setting, which may be a command")
		}
		if takesValueInGit(option) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) < len(words)-1 {
		w.add(Passes, text, slices.Concat(words[:1], rest))
	}
	if len(rest) > 0 {
		w.gitSubcommand(text, rest[0], rest[1:])
	}
}

func takesValueInGit(globalOption string) bool {
	return slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}, globalOption)
}

func (w *walker) gitSubcommand(text string, subcommand Word, args []Word) {
	var scripts []Word
	switch subcommand.Text {
	case "submodule", "submodule--helper":
		w.gitLoop(text, "foreach", args)
	case "bisect":
		w.gitLoop(text, "run", args)
	case "for-each-repo":
		w.carry(func(inner *walker) {
			inner.started(slices.Concat([]Word{{Text: "git"}}, args))
		})
	case "config":
		for i := 0; i+1 < len(args); i++ {
			w.gitSetting(text, args[i].Text, args[i+1])
		}
	case "rebase":
		scripts = w.scriptOptions(text, args, "x", "exec")
	case "difftool":
		scripts = w.scriptOptions(text, args, "x", "extcmd")
	case "filter-branch":
		scripts = w.scriptOptions(text, args, "", "setup", "env-filter", "tree-filter", "index-filter", "parent-filter", "msg-filter", "commit-filter", "tag-name-filter")
	case "grep":
		scripts = valuesOf(args, "O", "open-files-in-pager")
	case "clone":
		scripts = valuesOf(args, "u", "upload-pack")
		for _, setting := range valuesOf(args, "c", "config") {
			key, value, _ := strings.Cut(setting.Text, "=")
			w.gitSetting(text, key, Word{Text: value, Form: setting.Form})
		}
	case "fetch", "pull", "ls-remote", "push", "archive", "fetch-pack", "send-pack":
		scripts = valuesOf(args, "", "upload-pack", "receive-pack", "exec")
	case "send-email":
		scripts = valuesOf(args, "", "to-cmd", "cc-cmd", "header-cmd", "sendmail-cmd")
	}
	if !subcommand.Known() {
		w.opaque(text, "git's subcommand is computed")
	}
	for _, script := range scripts {
		w.aside(func(inner *walker) { inner.scriptOf(text, []Word{script}) })
	}
}

// scriptOptions is [valuesOf] for a subcommand whose very job is to run scripts.
func (w *walker) scriptOptions(text string, args []Word, letters string, names ...string) []Word {
	scripts := valuesOf(args, letters, names...)
	if slices.ContainsFunc(args, func(arg Word) bool { return arg.Form == Computed && !arg.Single }) {
		w.opaque(text, "a computed word could be an option that runs a command")
	}
	return scripts
}

// gitLoop reads "git submodule foreach" and "git bisect run". Git gives the
// first word after the options to a shell, with the rest as its arguments.
func (w *walker) gitLoop(text, verb string, args []Word) {
	at := slices.IndexFunc(args, func(arg Word) bool { return !strings.HasPrefix(arg.Text, "-") })
	switch {
	case at < 0:
		return
	case !args[at].Known():
		w.opaque(text, "a computed word could be "+verb)
		return
	case args[at].Text != verb:
		return
	}
	command := args[at+1:]
	for len(command) > 0 && strings.HasPrefix(command[0].Text, "-") {
		command = command[1:]
	}
	if len(command) == 0 {
		return
	}
	w.aside(func(inner *walker) {
		inner.scriptOf(text, []Word{{Text: strings.TrimSpace(command[0].Text + " " + Join(command[1:])), Form: command[0].Form}})
	})
}

// gitSetting reads a setting's value, if git would run it.
func (w *walker) gitSetting(text, key string, value Word) {
	key = strings.ToLower(key)
	section, _, dotted := strings.Cut(key, ".")
	name := key[strings.LastIndexByte(key, '.')+1:]
	script, isShell := strings.CutPrefix(value.Text, "!")
	runs := slices.ContainsFunc([]string{
		"command", "cmd", "pager", "editor", "program", "helper", "askpass", "fsmonitor", "external", "textconv", "driver",
		"clean", "smudge", "process", "uploadpack", "receivepack", "gitproxy", "difffilter",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
	switch {
	case !value.Known() && strings.ContainsAny(key, "$`"):
		w.opaque(text, "a computed setting of git may be a command")
		return
	case !dotted:
		return
	case section == "alias" && !isShell:
		script = "git " + script
	case !runs && !isShell && section != "pager":
		return
	}
	w.carryScript(text, Word{Text: script, Form: value.Form})
}
