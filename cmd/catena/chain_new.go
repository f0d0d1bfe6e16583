package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

const starterChain = `{
  "id": "starter",
  "description": "Summarise the input.",
  "tasks": [
    {
      "id": "summary",
      "handler": "chat_completion",
      "system_instruction": "Summarise the text in one sentence."
    }
  ]
}
`

const starterTest = `{
  "cases": [
    {
      "name": "gives the model's summary",
      "input": "A long text.",
      "script": { "summary": [{ "reply": "It is long." }] },
      "expect": { "path": ["summary"], "output": "It is long." }
    }
  ]
}
`

func newChainNewCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a chain and its test, to edit and then run by name",
		Long: `Write a chain and its test: a small starter, or a copy of a built-in chain. They
go in the project's .catena/chains if the project is trusted, and else in your
home's chains folder. No file is ever overwritten.`,
		Example: `  catena chain new summary
  catena chain new my-review --from review`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return newChain(cmd, args[0], from) },
	}
	cmd.Flags().StringVar(&from, "from", "", "the built-in `chain` to copy")
	return cmd
}

func newChain(cmd *cobra.Command, name, from string) error {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`).MatchString(name) {
		return cli.Usagef("%q cannot be a chain's name: use letters, digits, - and _, with no folder and no .json", name)
	}
	home, dir, err := cli.Here()
	if err != nil {
		return err
	}
	existing, err := home.FindChain(name, config.ForRun, dir)
	if err == nil && !existing.Builtin {
		return cli.Usagef("the chain %q exists already, as %s: edit that, or pick another name", name, existing.Name)
	}
	if existing.Builtin && from == "" {
		from = name
	}
	chain, test, err := chainToCopy(home, from)
	if err != nil {
		return err
	}
	path := filepath.Join(home.ChainDir(dir), name)
	files := []newFile{{path + ".json", withString(chain, "id", name)}}
	if test != "" {
		files = append(files, newFile{path + ".test.json", strings.Replace(test, `"`+from+`.json"`, `"`+name+`.json"`, 1)})
	}
	if err := errors.Join(home.Create(), createAll(files)); err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(cmd.OutOrStdout(), chat.PrintableLine(file.path))
	}
	cmd.PrintErrf("\nEdit the chain, then:\n  catena check %s\n", name)
	if test != "" {
		cmd.PrintErrf("  catena test %s\n", chat.PrintableLine(cli.ShellWord(files[1].path)))
	}
	cmd.PrintErrf("  catena run --chain %s\n", name)
	if existing.Builtin {
		cmd.PrintErrf("It takes the place of the built-in chain, which is still builtin:%s.\n", name)
	}
	if !home.Trusted(dir) {
		cmd.PrintErrln("It is found from every folder. After `catena trust`, new chains go in the project.")
	}
	return nil
}

func chainToCopy(home config.Folder, from string) (chain, test string, err error) {
	if from == "" {
		return starterChain, starterTest, nil
	}
	file, err := home.FindChain("builtin:"+strings.TrimPrefix(from, "builtin:"), config.ForRun, "")
	testData, _ := chains.BuiltinTest(file.Name)
	return string(file.Data), string(testData), err
}

// withString sets the first value of a key, and leaves the file's layout and comments alone.
func withString(text, key, value string) string {
	at := regexp.MustCompile(`"` + key + `":\s*"([^"]*)"`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + value + text[at[3]:]
}

type newFile struct{ path, text string }

// createAll writes all of the files or none.
func createAll(files []newFile) error {
	for i, file := range files {
		if err := file.create(); err != nil {
			for _, made := range files[:i] {
				err = errors.Join(err, os.Remove(made.path))
			}
			return err
		}
	}
	return nil
}

func (f newFile) create() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return cli.Usagef("%s exists already: move it, or pick another name", f.path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(f.text)
	return errors.Join(err, file.Close())
}
