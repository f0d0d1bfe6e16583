package policies

import (
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// An argument is one option or operand. "-rf" is two, and so is "--file=x".
type argument struct {
	shell.Word
	isOption bool
	// optional marks an operand that may be no more than an option's value.
	optional bool
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// splitOption gives the options that one word holds, and the value that is attached to them.
func splitOption(program, word string) (names []string, value string) {
	if strings.HasPrefix(word, "--") || hasOneDashNames(program) {
		name, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		return []string{"--" + name}, value
	}
	for i := 1; i < len(word); i++ {
		if letter := word[i] | 0x20; letter < 'a' || letter > 'z' {
			if i == 1 { // as in kill -9
				return []string{word}, ""
			}
			return names, strings.TrimPrefix(word[i:], "=")
		}
		names = append(names, "-"+word[i:i+1])
	}
	return names, ""
}

// hasOneDashNames knows the programs to which "-race" is one option and not four.
func hasOneDashNames(program string) bool {
	switch program {
	case "find", "go", "gofmt", "terraform", "tofu", "packer", "vault", "consul", "nomad", "java", "javac", "openssl", "ffmpeg", "gcc", "cc", "clang", "xcodebuild":
		return true
	}
	return false
}

func sortArguments(program string, words []shell.Word) (args []argument) {
	afterOption, ended := false, false
	for _, word := range words {
		switch {
		case word.Text == "--" && !ended:
			ended = !afterOption // or it may be that option's value
			afterOption = false
		case ended || !isOption(word.Text):
			args = append(args, argument{Word: word, optional: afterOption})
			afterOption = false
		default:
			names, value := splitOption(program, word.Text)
			for _, name := range append(names, word.Text) {
				args = append(args, argument{Word: shell.Word{Text: name}, isOption: true})
			}
			afterOption = value == ""
			if value == "" && word.Text[1] != '-' {
				value = word.Text[2:] // as in -nprod
			}
			if value != "" {
				word.Text = value
				args = append(args, argument{Word: word, optional: true})
			}
		}
	}
	return args
}

// otherNames knows the options that rules most often name. -f is not --force to every program.
func otherNames(command, option string) []string {
	var groups []string
	switch command {
	case "rm", "cp":
		groups = []string{"-r -R --recursive", "-f --force"}
	case "mv", "ln", "git clean", "git rm", "git checkout", "git switch", "git add", "git tag", "git worktree", "git submodule", "npm":
		groups = []string{"-f --force"}
	case "chmod", "chown", "chgrp":
		groups = []string{"-R --recursive"}
	case "sed":
		groups = []string{"-i --in-place"}
	case "git push", "git branch":
		groups = []string{"-f --force", "-d --delete"}
	case "git commit":
		groups = []string{"-n --no-verify", "-a --all"}
	case "kubectl", "helm":
		groups = []string{"-n --namespace", "-A --all-namespaces"}
	case "curl":
		groups = []string{"-X --request", "-d --data", "-T --upload-file", "-k --insecure"}
	}
	for _, group := range groups {
		if names := strings.Fields(group); slices.Contains(names, option) {
			return names
		}
	}
	return nil
}

// mayHideOption reports whether a word that the shell computes could turn out to be an option.
func mayHideOption(command string, words []shell.Word) bool {
	for i, word := range words {
		switch {
		case word.Text == "--":
			return false
		case word.Form != shell.Computed:
		case !word.Single:
			return true
		case command == "git commit" && i > 0 && takesMessage(words[i-1].Text):
		case strings.IndexAny(strings.TrimLeft(word.Text, "-"), "$`") == 0:
			return true
		}
	}
	return false
}

func takesMessage(option string) bool {
	return option == "--message" || isOption(option) && option[1] != '-' && strings.HasSuffix(option, "m")
}
