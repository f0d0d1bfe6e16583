package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const (
	hookTimeout = time.Minute
	// maxHookBytes is the most of a hook's words that a model reads.
	maxHookBytes = 16 << 10
)

// A hookInput is what a hook is told: a command on stdin, a chain as its input.
type hookInput struct {
	Event   Moment   `json:"event"`
	Prompt  string   `json:"prompt,omitempty"`
	Call    hookCall `json:"call,omitzero"`
	Outcome Outcome  `json:"outcome,omitempty"`
	Result  string   `json:"result,omitempty"`
	Answer  string   `json:"answer,omitempty"`
}

// A hookCall lies one level down, because a "tools" task takes its input's
// keys as arguments: it would write to this path, or run this command.
type hookCall struct {
	Tool string `json:"tool"`
	Args any    `json:"args,omitempty"`
	// Path and Command are as the policy judged them.
	Path    string `json:"path,omitempty"`
	Command string `json:"command,omitempty"`
}

// encode gives one line, with "&&" and ">" as they are, so that grep finds them.
func (in hookInput) encode() ([]byte, error) {
	line, err := plainjson.Marshal(in)
	return append(line, '\n'), err
}

// A hearing is what the hooks of one moment had to say.
type hearing struct {
	said     string
	objected bool
}

// errBrokenHook marks a hook that could not give its view.
var errBrokenHook = errors.New("did not run")

func (f *frame) hasHooks() bool { return len(f.features.Hooks) > 0 && !f.serving }

// fire runs a moment's hooks in order, up to the first that objects. An error is a Halt.
func (f *frame) fire(host Host, at Address, in hookInput) (hearing, error) {
	var heard []string
	for i, hook := range f.features.Hooks {
		if hook.On != in.Event || !hook.Covers(in.Call.Tool) {
			continue
		}
		if hook.Broken != "" {
			return hearing{"the hook is broken, and the user must mend it: " + hook.Broken, true}, nil
		}
		place := at.Part(string(hook.On) + strconv.Itoa(i))
		said, err := f.runHook(host, place, hook, in)
		if isHalt(err) {
			return hearing{}, err
		}
		if errors.Is(err, errBrokenHook) {
			err = fmt.Errorf("the %s hook %q %w", hook.On, hook.Command+hook.Chain, err)
			if emitErr := host.Emit(Noticed{Place{place}, err.Error()}); emitErr != nil {
				return hearing{}, emitErr
			}
			if hook.On != BeforeTool { // only a guard must fail closed
				continue
			}
		}
		if err != nil {
			return hearing{tools.Truncate(err.Error(), maxHookBytes), true}, nil
		}
		if said = strings.TrimSpace(said); said != "" {
			heard = append(heard, said)
		}
	}
	return hearing{said: tools.Truncate(strings.Join(heard, "\n"), maxHookBytes)}, nil
}

// fireByFile is [frame.fire] for each file that a diff writes, so that a hook that looks at one path sees them all.
func (f *frame) fireByFile(host Host, at Address, in hookInput, files []tools.File) (hearing, error) {
	var heard []string
	for i, file := range files {
		if !file.Writes {
			continue
		}
		in.Call.Path = file.Path
		one, err := f.fire(host, at.Part("file"+strconv.Itoa(i)), in)
		if err != nil || one.objected && in.Event == BeforeTool {
			return one, err
		}
		if one.said != "" {
			heard = append(heard, one.said)
		}
	}
	return hearing{said: tools.Truncate(strings.Join(heard, "\n"), maxHookBytes)}, nil
}

// Covers reports whether the hook is for a tool, given its canonical "toolset.tool".
func (h Hook) Covers(tool string) bool {
	if h.Match == "" || tool == "" {
		return true
	}
	toolset, name, _ := strings.Cut(tool, ".")
	for pattern := range strings.SplitSeq(h.Match, "|") {
		toolsets, names, dotted := strings.Cut(strings.TrimSpace(pattern), ".")
		if dotted && coversToolset(toolsets, toolset, name) && coversName(toolsets, names, toolset, name) ||
			!dotted && (coversToolset(toolsets, toolset, name) || coversName(toolset, toolsets, toolset, name)) {
			return true
		}
	}
	return false
}

func coversToolset(pattern, toolset, name string) bool {
	return matches(pattern, toolset) || schemas.ToolsetCovers(pattern, toolset, name)
}

// coversName holds, as a policy does, that write_file is not to be dodged through another tool that writes.
func coversName(writtenToolset, pattern, toolset, name string) bool {
	_, canonical := schemas.CanonicalTool(writtenToolset, pattern)
	return matches(pattern, name) || canonical == name ||
		toolset == schemas.FilesToolset && canonical == "edit_file" && name == schemas.ApplyPatchTool ||
		toolset == schemas.FilesToolset && canonical == "write_file" && (name == "edit_file" || name == "sed" || name == schemas.ApplyPatchTool)
}

func matches(pattern, name string) bool {
	matched, err := path.Match(pattern, name)
	return matched || err != nil
}

func (f *frame) runHook(host Host, at Address, hook Hook, in hookInput) (said string, err error) {
	data, err := in.encode()
	if err != nil {
		return "", fmt.Errorf("%w: %w", errBrokenHook, err)
	}
	limit := cmp.Or(hook.Timeout, hookTimeout)
	if hook.Command != "" {
		return runHookCommand(host, at, hook, string(data), limit)
	}
	graph, err := host.Load(hook.Chain)
	if err != nil {
		return "", fmt.Errorf("%w:\n%w", errBrokenHook, err)
	}
	input, _ := chains.DecodeJSON(data) // it was just encoded
	err = host.Within(at, limit, func(limited Host) error {
		output, err := f.serve(limited, at, graph, input)
		if text, isText := Plain(output).(string); isText {
			said = text
		}
		return err
	})
	if raised, ok := errors.AsType[raisedError](err); ok {
		return "", raised
	} else if err != nil {
		return "", fmt.Errorf("%w: %w", errBrokenHook, err)
	}
	return said, nil
}

func runHookCommand(host Host, at Address, hook Hook, stdin string, limit time.Duration) (string, error) {
	args, _ := json.Marshal(map[string]string{"command": hook.Command, "cwd": cmp.Or(hook.Dir, "."), "stdin": stdin, "timeout": limit.String()})
	g, err := openGate(host, at, Invocation{Hidden: true, Call: tools.Call{
		Toolset: schemas.ShellToolset, Tool: schemas.ShellToolset, Args: args, Configured: true,
	}})
	if err != nil {
		return "", err
	}
	res, err := g.pass(host)
	if err != nil {
		return "", err
	}
	ran, isCommand := res.Command()
	if !isCommand {
		return "", fmt.Errorf("%w: %s", errBrokenHook, res.Text)
	}
	const notExecutable, notFound = 126, 127
	output := strings.TrimSpace(ran.Stdout + "\n" + ran.Stderr)
	switch {
	case ran.Success:
		return ran.Stdout, nil
	case ran.Error != "" || ran.ExitCode == notExecutable || ran.ExitCode == notFound:
		return "", fmt.Errorf("%w: %s", errBrokenHook, cmp.Or(ran.Error, output))
	}
	return "", errors.New(cmp.Or(output, fmt.Sprintf("%s exited with %d", hook.Command, ran.ExitCode)))
}
