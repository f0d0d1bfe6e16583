package shell

import (
	"slices"
	"strings"
)

// aside reads what a program runs in a process and a folder of its own, so
// that a cd or a variable in there says nothing about the rest of the line.
func (w *walker) aside(read func(inner *walker)) {
	const cost = 1 << 10 // a carrier's command may start at several words, and be a carrier again
	if w.budget -= cost; w.budget < 0 {
		w.unclear("", "it starts too many commands to be read")
		return
	}
	inner := &walker{here: w.here, seen: w.seen, depth: w.depth, budget: w.budget, altered: w.altered, wrapped: true}
	read(inner)
	inner.finish()
	w.budget = inner.budget
	for _, step := range inner.Steps {
		step.Dirs, step.Wrapped = nil, true
		w.Steps = append(w.Steps, step)
	}
}

// carry is [walker.aside] for steps that are [Step.Carried].
func (w *walker) carry(read func(inner *walker)) {
	first := len(w.Steps)
	w.aside(read)
	for i := first; i < len(w.Steps); i++ {
		w.Steps[i].Carried = true
	}
}

func (w *walker) carryScript(text string, script Word) {
	w.carry(func(inner *walker) { inner.scriptOf(text, []Word{script}) })
}

// opaque notes that a program may run a command that cannot be read.
func (w *walker) opaque(text, why string) {
	w.carry(func(inner *walker) { inner.unclear(text, why) })
}

// A carrier is a program that runs the command that follows its own arguments.
type carrier struct {
	verbs    string // between blanks; one of them comes first, if there are any
	operands int    // between the verb and the command
	valued   string // the letters of the options that are known to take a value
	joins    bool   // it joins the command's words, and gives them to a shell
}

func carrierNamed(program string) (carrier, bool) {
	switch program {
	case "uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "conda", "mamba", "micromamba", "pixi", "devbox", "op", "doppler", "infisical":
		return carrier{verbs: "run", valued: "np"}, true
	case "npm", "pnpm", "yarn", "bun":
		return carrier{verbs: "exec x dlx", valued: "pw"}, true
	case "bundle", "asdf", "rbenv", "pyenv", "cabal", "stack", "opam", "composer", "mise", "lerna":
		return carrier{verbs: "exec x"}, true
	case "direnv", "aws-vault", "rustup":
		return carrier{verbs: "exec run", operands: 1}, true
	case "nix":
		return carrier{verbs: "develop shell"}, true
	case "docker", "podman", "nerdctl", "docker-compose", "kubectl", "oc", "lxc", "incus":
		return carrier{verbs: "run exec", operands: 1, valued: "evwupn"}, true
	case "ssh", "autossh", "mosh":
		return carrier{operands: 1, valued: "BbcDEeFIiJLlmOoPpQRSWw", joins: true}, true
	case "tmux", "vagrant":
		return carrier{verbs: "new new-session new-window neww split-window splitw run run-shell send send-keys ssh", valued: "stn"}, true
	case "gosu", "su-exec", "sg":
		return carrier{operands: 1}, true
	case "npx", "pnpx", "bunx", "uvx", "nix-shell", "dotenv", "cross-env", "xvfb-run", "dbus-run-session", "fakeroot", "valgrind", "torsocks",
		"proxychains", "proxychains4", "systemd-run", "systemd-inhibit", "firejail", "unbuffer", "chronic", "sshpass", "pkexec", "run0", "wsl", "screen",
		"entr", "watchexec", "rlwrap", "numactl", "prlimit", "eatmydata", "ssh-agent", "gtimeout", "arch":
		return carrier{}, true
	}
	return carrier{}, false
}

// carried reads the commands that a program is given beside its own work.
func (w *walker) carried(program, text string, args []Word) {
	if c, ok := carrierNamed(program); ok {
		w.carrier(c, text, args)
	}
	for _, script := range scriptArguments(program, args) {
		w.carryScript(text, script)
	}
	switch subcommand, isGit := strings.CutPrefix(program, "git-"); {
	case isGit:
		w.carry(func(inner *walker) { inner.started(slices.Concat([]Word{{Text: "git"}, {Text: subcommand}}, args)) })
	case program == "fd" || program == "fdfind":
		w.carryAfter(args, "-x", "-X", "--exec", "--exec-batch")
	case program == "nix":
		w.carryAfter(args, "-c", "--command")
	case program == "gdb":
		w.carryAfter(args, "--args")
	case isInterpreter(program) && slices.ContainsFunc(args, startsCommands):
		w.opaque(text, "the code that it is given may start any command")
	}
}

func (w *walker) carryAfter(args []Word, options ...string) {
	if at := slices.IndexFunc(args, func(arg Word) bool { return slices.Contains(options, arg.Text) }); at >= 0 && at+1 < len(args) {
		w.carry(func(inner *walker) { inner.started(args[at+1:]) })
	}
}

// carrier tries each word at which the command may start. That can be several,
// since a word after an option that is not known may be the option's value.
func (w *walker) carrier(c carrier, text string, args []Word) {
	if c.verbs != "" {
		verbs := strings.Fields(c.verbs)
		at := slices.IndexFunc(args, func(arg Word) bool { return slices.Contains(verbs, arg.Text) })
		if at < 0 {
			return
		}
		args = args[at+1:]
	}
	if dashes := slices.IndexFunc(args, func(arg Word) bool { return arg.Text == "--" }); dashes >= 0 && dashes+1 < len(args) {
		w.carryCommand(c, text, args[dashes+1:])
	}
	const mostStarts = 16
	certain, possible := 0, 0 // operands so far
	for i := 0; i < len(args) && certain <= c.operands; i++ {
		previous := ""
		if i > 0 {
			previous = args[i-1].Text
		}
		if strings.HasPrefix(args[i].Text, "-") || len(previous) == 2 && previous[0] == '-' && strings.Contains(c.valued, previous[1:]) {
			continue
		}
		if possible == mostStarts {
			w.opaque(text, "it has too many options to tell where its command starts")
			return
		}
		if possible >= c.operands && previous != "--" {
			w.carryCommand(c, text, args[i:])
		}
		possible++
		isValue := strings.HasPrefix(previous, "-") && previous != "--" && !strings.Contains(previous, "=")
		if !isValue && !strings.Contains(args[i].Text, "=") {
			certain++
		}
	}
}

func (w *walker) carryCommand(c carrier, text string, words []Word) {
	w.carry(func(inner *walker) {
		switch {
		case c.joins:
			inner.scriptOf(text, words)
		case strings.ContainsAny(words[0].Text, " \t\n;&|"):
			inner.scriptOf(text, words[:1])
		default:
			inner.started(words)
		}
	})
}

// scriptArguments finds the options whose values a program runs.
func scriptArguments(program string, args []Word) []Word {
	switch program {
	case "npm", "npx":
		return valuesOf(args, "c", "call")
	case "nix-shell":
		return valuesOf(args, "", "run", "command")
	case "hyperfine", "concurrently":
		return slices.DeleteFunc(slices.Clone(args), func(arg Word) bool { return strings.HasPrefix(arg.Text, "-") })
	case "nodemon":
		return valuesOf(args, "x", "exec")
	case "rsync":
		return valuesOf(args, "e", "rsh", "rsync-path")
	case "rg":
		return valuesOf(args, "", "pre")
	case "sort":
		return valuesOf(args, "", "compress-program")
	case "docker", "podman":
		return valuesOf(args, "", "entrypoint")
	case "tar":
		scripts := valuesOf(args, "IF", "to-command", "use-compress-program", "info-script", "rsh-command")
		return append(scripts, settingsOf(valuesOf(args, "", "checkpoint-action"), "exec")...)
	case "ssh", "scp", "sftp":
		return settingsOf(valuesOf(args, "o"), "proxycommand", "localcommand", "remotecommand", "knownhostscommand")
	case "go":
		flags := slices.Clone(args)
		for i, arg := range flags {
			if strings.HasPrefix(arg.Text, "-") {
				flags[i].Text = "--" + strings.TrimLeft(arg.Text, "-")
			}
		}
		return valuesOf(flags, "", "exec", "toolexec")
	}
	return nil
}

// valuesOf finds the values of options, written as "-x V", "-ixV", "--exec V" or "--ex=V".
func valuesOf(args []Word, letters string, names ...string) (values []Word) {
	for i, arg := range args {
		var value string
		if long, isLong := strings.CutPrefix(arg.Text, "--"); isLong {
			var written string
			written, value, _ = strings.Cut(long, "=")
			if len(written) < 2 || !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, written) }) {
				continue
			}
		} else if at := strings.IndexAny(arg.Text, letters); strings.HasPrefix(arg.Text, "-") && at > 0 {
			value = arg.Text[at+1:]
		} else {
			continue
		}
		if value != "" {
			values = append(values, Word{Text: value, Form: arg.Form})
		} else if i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

// settingsOf picks the values of some keys from words such as "ProxyCommand=nc".
func settingsOf(settings []Word, keys ...string) (values []Word) {
	for _, setting := range settings {
		if at := strings.IndexAny(setting.Text, "= "); at > 0 && slices.Contains(keys, strings.ToLower(setting.Text[:at])) {
			values = append(values, Word{Text: setting.Text[at+1:], Form: setting.Form})
		}
	}
	return values
}

// commandVariable reads a variable's value, if programs would run it.
func (w *walker) commandVariable(name string, value Word) {
	text := name + "=" + value.Text
	switch {
	case name == "GIT_CONFIG_PARAMETERS", strings.HasPrefix(name, "GIT_CONFIG_VALUE_"):
		w.opaque(text, "a variable gives git a setting, which may be a command")
	case slices.Contains([]string{"VISUAL", "BROWSER", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_PROXY_COMMAND", "GIT_EXTERNAL_DIFF", "RSYNC_RSH"}, name),
		strings.HasSuffix(name, "EDITOR"), strings.HasSuffix(name, "PAGER"), strings.HasSuffix(name, "ASKPASS"):
		w.carryScript(text, value)
	}
}

func isInterpreter(program string) bool {
	switch strings.TrimRight(program, digits+".") {
	case "python", "node", "deno", "bun", "perl", "ruby", "php", "lua", "awk", "gawk", "mawk", "osascript", "expect":
		return true
	}
	return false
}

// startsCommands knows how the common languages start a process. A file's name is not code.
func startsCommands(code Word) bool {
	return strings.ContainsAny(code.Text, " (`") && slices.ContainsFunc([]string{
		"system(", "system ", "subprocess", "child_process", "popen", "spawn", "exec(", "exec ", "execv", "execl", "execSync", "execute(", "passthru",
		"Deno.Command", "shell script", "| getline", "|getline", "`", "qx(", "qx{", "%x(",
	}, func(sign string) bool { return strings.Contains(code.Text, sign) })
}
