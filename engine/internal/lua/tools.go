package lua

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// maxOutput is the most that a handler is given of a file or of what a process prints.
const maxOutput = 4 << 20

// checkText refuses the bytes that JSON would replace on their way to a tool or a model.
func checkText(L *glua.LState, arg int) string {
	text := L.CheckString(arg)
	if !utf8.ValidString(text) {
		L.ArgError(arg, "the text is not UTF-8")
	}
	return text
}

func callTool(L *glua.LState, what string, call tools.Call, args any) (res engine.CallResult, err error) {
	g := handlerOf(L, what)
	g.used.calls++
	call.Args, _ = json.Marshal(args) // they are all strings
	room := strconv.Itoa(maxOutput)
	call.Limits = []tools.Limits{{"_max_output_bytes": room, "_max_read_bytes": room}}
	err = g.ask(L, func() (err error) {
		res, err = g.host.Call(call)
		return err
	})
	if _, ran := res.Command(); err == nil && res.Outcome != engine.Done && !ran {
		err = errors.New(res.Text)
	}
	return res, err
}

// readFile and writeFile call as a chain's task does, which gets a file exactly and whole, or an error.
func readFile(L *glua.LState) int {
	res, err := callTool(L, "fs.read", tools.Call{Toolset: schemas.FilesToolset, Tool: "read_file"}, map[string]string{"path": checkText(L, 1)})
	if err != nil {
		return giveError(L, err)
	}
	return give(L, received(L, res.Text))
}

func writeFile(L *glua.LState) int {
	args := map[string]string{"path": checkText(L, 1), "content": checkText(L, 2)}
	if _, err := callTool(L, "fs.write", tools.Call{Toolset: schemas.FilesToolset, Tool: "write_file"}, args); err != nil {
		return giveError(L, err)
	}
	return give(L, glua.LTrue)
}

type shellArgs struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	Cwd     string   `json:"cwd,omitempty"`
	Timeout string   `json:"timeout,omitempty"`
}

func commandOf(L *glua.LState) shellArgs {
	list, isTable := L.Get(1).(*glua.LTable)
	if !isTable {
		return shellArgs{Command: checkText(L, 1)}
	}
	items, isList := itemsOf(list)
	words, length := make([]string, len(items)), 0
	for i, item := range items {
		words[i] = item.String()
		length += len(words[i])
		checkLength(L, float64(length))
		isList = isList && glua.LVCanConvToString(item) && utf8.ValidString(words[i])
	}
	if !isList || len(words) == 0 {
		L.ArgError(1, "a command is a string, or a list of a program and its arguments")
	}
	return shellArgs{Command: words[0], Args: words[1:]}
}

// startJob runs a process to its end. Its output is most often meant for a prompt, so the call has
// an id, as a model's has: secrets are hidden in it, and git shows no file that the policy withholds.
func startJob(L *glua.LState) int {
	g, args := handlerOf(L, "fn.jobstart"), commandOf(L)
	opts := fieldsOf(L, "jobstart", L.OptTable(2, L.NewTable()), "cwd timeout on_stdout on_stderr on_exit")
	args.Cwd, args.Timeout = opts.text("cwd"), opts.text("timeout")
	onStdout, onStderr, onExit := opts.function("on_stdout"), opts.function("on_stderr"), opts.function("on_exit")
	call := tools.Call{ID: "lua" + strconv.Itoa(g.used.calls+1), Toolset: schemas.ShellToolset, Tool: schemas.ShellToolset}
	res, err := callTool(L, "fn.jobstart", call, args)
	ran, _ := res.Command()
	switch {
	case err != nil:
	case ran.Truncated:
		err = fmt.Errorf("it printed more than the limit of %d MiB", maxOutput>>20)
	case ran.Error != "":
		err = errors.New(ran.Error)
	}
	if err != nil {
		L.RaiseError("`%.200s` gave no result: %s", strings.Join(append([]string{args.Command}, args.Args...), " "), err)
	}
	if !ran.Success {
		ran.ExitCode = cmp.Or(ran.ExitCode, -1)
	}
	result := L.NewTable()
	result.RawSetString("stdout", received(L, ran.Stdout))
	result.RawSetString("stderr", received(L, ran.Stderr))
	result.RawSetString("exit_code", glua.LNumber(ran.ExitCode))
	g.jobs = append(g.jobs, result)
	id := glua.LNumber(len(g.jobs))
	tellLines(L, onStdout, id, ran.Stdout)
	tellLines(L, onStderr, id, ran.Stderr)
	if onExit != nil {
		callForOne(L, onExit, id, glua.LNumber(ran.ExitCode))
	}
	return give(L, id)
}

func tellLines(L *glua.LState, listener *glua.LFunction, job glua.LNumber, output string) {
	if listener == nil {
		return
	}
	for line := range strings.Lines(output) {
		callForOne(L, listener, job, glua.LString(strings.TrimRight(line, "\r\n")))
	}
}

func waitForJob(L *glua.LState) int {
	g, id := handlerOf(L, "fn.jobwait"), L.CheckInt(1)
	if id < 1 || id > len(g.jobs) {
		L.ArgError(1, "this handler has started no such job")
	}
	return give(L, g.jobs[id-1])
}
