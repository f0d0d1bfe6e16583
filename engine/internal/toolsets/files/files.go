// Package files provides local_fs: reading, changing and searching the files
// under a root, on disk or through an editor.
package files

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// The parts of the schemas. They are bare because every request carries them,
// often to a model with a small window.
const (
	pathArg    = `"path":{"type":"string"}`
	patternArg = `"pattern":{"type":"string"}`
	rangeArgs  = `"start_line":{"type":"integer"},"end_line":{"type":"integer"}`
)

// Tools returns the file tools.
func Tools() []tools.Tool {
	return []tools.Tool{
		tool{"read_file", "Read a text file or an image.", tools.Read, pathArg + "," + rangeArgs + `,"start_byte":{"type":"integer"}`, `"path"`, parseRead},
		tool{"read_file_range", "Read lines of a text file, counted from 1.", tools.Read, pathArg + "," + rangeArgs, `"path"`, parseRead},
		writeTool{tool{
			"write_file", "Create or overwrite a file.", tools.Edit,
			pathArg + `,"content":{"type":"string"}`, `"path","content"`, parseWrite,
		}},
		writeTool{tool{
			"edit_file", "Replace exact, unique text in a file. Read it first.", tools.Edit,
			pathArg + `,"old_string":{"type":"string"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}`,
			`"path","old_string","new_string"`, parseEdit,
		}},
		writeTool{tool{
			"sed", "Replace literal text in a file. Read it first.", tools.Edit,
			pathArg + "," + patternArg + `,"replacement":{"type":"string"},"all":{"type":"boolean"}`,
			`"path","pattern","replacement"`, parseSed,
		}},
		patchTool{tool{schemas.ApplyPatchTool, "Apply a unified diff, whole or not at all.", tools.Edit, `"diff":{"type":"string"}`, `"diff"`, nil}},
		tool{"list_dir", "List a folder.", tools.Search, pathArg + `,"recursive":{"type":"boolean"}`, "", parseList},
		tool{
			"grep", "Search for text in a file or folder (default: all files).", tools.Search,
			patternArg + "," + pathArg + `,"regex":{"type":"boolean"},"glob":{"type":"string"},"context":{"type":"integer"}`, `"pattern"`, parseGrep,
		},
		tool{"find_files", "Find files by glob, such as *.go.", tools.Search, patternArg + "," + pathArg, `"pattern"`, parseFind},
		tool{"stat_file", "Get a file's size and modification time.", tools.Read, pathArg, `"path"`, parseStat},
		tool{"count_stats", "Count a file's lines, words and bytes.", tools.Read, pathArg, `"path"`, parseCount},
		tool{
			schemas.CheckPathsTool, "Say which paths a model may see, and what is at them.", tools.Search,
			`"paths":{"type":"array","items":{"type":"string"}},"from":{"type":"string"},"digests":{"type":"boolean"}`, `"paths"`, parseCheck,
		},
	}
}

type tool struct {
	name, description    string
	kind                 tools.Kind
	properties, required string
	parse                func(*toolkit.Args) job
}

// A job is a call's arguments, understood.
type job struct {
	path      string
	line      int
	detail    string // what a search looks for
	readsText bool   // an editor serves it, if there is one
	run       func(context.Context, *request) (tools.Result, error)
	rewrite   *rewrite // in place of run
}

func (t tool) Spec() tools.Spec {
	schema := `{"type":"object","properties":{` + t.properties + `}`
	if t.required != "" {
		schema += `,"required":[` + t.required + `]`
	}
	return tools.Spec{
		Toolset: schemas.FilesToolset, Name: t.name, Description: t.description,
		Parameters: json.RawMessage(schema + "}"), ReadOnly: t.kind != tools.Edit,
	}
}

func (t tool) prepare(env *tools.Env, call tools.Call) (job, *request, error) {
	args := toolkit.ReadArgs(call)
	j := t.parse(args)
	if err := args.Err(); err != nil {
		return j, nil, err
	}
	r, err := newRequest(env, call, cmp.Or(j.path, "."))
	return j, r, err
}

func (t tool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	j, r, err := t.prepare(env, call)
	if err != nil {
		return tools.Action{}, err
	}
	toolset := schemas.FilesToolset
	if editor := r.env.Workspace; j.readsText && editor.Reader != nil || j.rewrite != nil && editor.Writer != nil {
		toolset = "acp_fs"
	}
	subject := relative(env.Root, r.path)
	if strings.HasPrefix(subject, "../") {
		subject = r.path
	}
	if j.detail != "" {
		subject = j.detail + " in " + subject
	}
	return tools.Action{Title: toolset + "." + t.name + ": " + subject, Kind: t.kind, Path: r.path, Line: j.line}, nil
}

func (t tool) Run(ctx context.Context, env *tools.Env, call tools.Call) (tools.Result, error) {
	j, r, err := t.prepare(env, call)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return tools.Result{}, err
	}
	run := j.run
	if j.rewrite != nil {
		run = j.rewrite.run
	}
	result, err := run(ctx, r)
	return result, r.withPathHint(ctx, err)
}

type writeTool struct{ tool }

func (t writeTool) Preview(ctx context.Context, env *tools.Env, call tools.Call) (*tools.Change, error) {
	j, r, err := t.prepare(env, call)
	if err != nil {
		return nil, err
	}
	change, err := j.rewrite.preview(ctx, r)
	return change, r.withPathHint(ctx, err)
}
