package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

const exampleChain = `{
  "$schema": "../schemas/chain.schema.json",
  "id": "example",
  "description": "List the project's folder, then have the model say what the project is.",
  "tasks": [
    {
      "id": "files",
      "handler": "tools",
      "tools": { "name": "local_fs", "tool_name": "list_dir", "args": { "path": "." } },
      "transition": { "branches": [{ "operator": "default", "goto": "summary" }] }
    },
    {
      "id": "summary",
      "handler": "chat_completion",
      "prompt_template": "Say in two sentences what this project seems to be. Its files:\n{{.files}}"
    }
  ]
}
`

const exampleTest = `{
  "$schema": "../schemas/test.schema.json",
  "cases": [
    {
      "name": "describes the project from its files",
      "script": {
        "files": [{ "result": "go.mod\nmain.go" }],
        "summary": [{ "reply": "A Go program." }]
      },
      "expect": { "path": ["files", "summary"], "output": "A Go program." }
    }
  ]
}
`

const examplePolicy = `{
  "$schema": "./schemas/policy.schema.json",
  "//": "The first rule that matches decides. A call that matches none asks you.",
  "version": 1,
  "default_action": "approve",
  "rules": [
    { "tools": "local_fs", "tool": "list_dir", "action": "allow" },
    { "tools": "local_fs", "tool": "read_file", "action": "allow" },
    { "tools": "local_fs", "tool": "grep", "action": "allow" },
    { "tools": "webtools", "action": "deny" }
  ]
}
`

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an example chain, its test and a policy in this project",
		Long: `Write an example chain, its test and a policy in this project's .catena folder,
with the schemas that let an editor complete and check them. No file is ever
overwritten or hidden, and your default chain and policy stay as they are.`,
		Example: "  catena init",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return initProject(cmd) },
	}
}

func initProject(cmd *cobra.Command) error {
	home, dir, err := cli.Here()
	if err != nil {
		return err
	}
	// A .catena in a subfolder would hide the whole project above it.
	project := config.ProjectDir(dir)
	folder := filepath.Join(project, ".catena")
	if project == "" {
		if folder, err = home.Dir, home.Create(); err != nil {
			return err
		}
	}
	name := freeExampleName(folder, filepath.Join(project, ".contenox"), home.Dir)
	files := exampleFiles(folder, name)
	missing := slices.DeleteFunc(slices.Clone(files), func(f newFile) bool { return isThere(f.path) })
	if isThere(files[0].path) && slices.Contains(missing, files[1]) {
		missing = slices.DeleteFunc(missing, func(f newFile) bool { return f == files[1] }) // the chain may be another by now
	}
	if err := createAll(missing); err != nil {
		return err
	}
	if policy := files[2]; slices.Contains(missing, policy) {
		if err := home.TrustPolicy(dir, policy.path); err != nil {
			return err
		}
	}
	for _, file := range files {
		if path := chat.PrintableLine(relativeTo(dir, file.path)); slices.Contains(missing, file) {
			fmt.Fprintln(cmd.OutOrStdout(), "wrote", path)
		} else if isThere(file.path) {
			fmt.Fprintln(cmd.OutOrStdout(), "kept ", path)
		}
	}
	var next [][]string
	if project != "" && !home.Trusted(dir) {
		next = append(next, []string{"  catena trust", "# lets this project's files be found by name; read them first"})
	}
	cmd.PrintErrln("\nNext:")
	return cli.PrintTable(cmd.ErrOrStderr(), append(next,
		[]string{"  catena test " + name, "# needs no model"},
		[]string{"  catena run --chain " + name + " --policy " + name, "# needs one: `catena setup` picks it"}))
}

func exampleFiles(folder, name string) []newFile {
	files := []newFile{
		{filepath.Join(folder, "chains", name+".json"), strings.Replace(exampleChain, `"example"`, `"`+name+`"`, 1)},
		{filepath.Join(folder, "chains", name+".test.json"), exampleTest},
		{filepath.Join(folder, "hitl-policy-"+name+".json"), examplePolicy},
	}
	for _, kind := range []schemas.Kind{schemas.Chain, schemas.Test, schemas.Policy} {
		files = append(files, newFile{filepath.Join(folder, "schemas", string(kind)+".schema.json"), string(schemas.Text(kind))})
	}
	return files
}

// freeExampleName finds a name that no chain or policy has in the other places where names are looked up.
func freeExampleName(own string, others ...string) string {
	if user, err := os.UserHomeDir(); err == nil {
		others = append(others, filepath.Join(user, ".contenox"))
	}
	others = slices.DeleteFunc(others, func(place string) bool { return place == own })
	for n, name := 2, "example"; ; n, name = n+1, fmt.Sprint("example-", n) {
		paths := []string{filepath.Join(own, name+".json")}
		for _, place := range others {
			paths = append(paths, filepath.Join(place, name+".json"), filepath.Join(place, "chains", name+".json"), filepath.Join(place, "hitl-policy-"+name+".json"))
		}
		if !slices.ContainsFunc(paths, isThere) {
			return name
		}
	}
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
