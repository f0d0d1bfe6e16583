package tune

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// A File is the tuned chain, or a task's examples.
type File struct{ Path, Text string }

// files gives the best draft, with the chain last so that it never names a file that is not yet written.
func (t *tuner) files() ([]File, error) {
	text, moved := t.graph.Source.Text, !t.staysInFolder()
	if moved {
		// A chain may read no file outside its own folder or project.
		text = t.graph.Standalone()
	}
	doc, files, err := t.edit(text, t.best, nil)
	if err != nil {
		return nil, err
	}
	if moved {
		t.rebaseBodies(doc)
	}
	return append(files, File{t.job.Output, doc.String()}), nil
}

func (t *tuner) staysInFolder() bool {
	chain, err := filepath.EvalSymlinks(t.graph.Source.Name)
	return err == nil && isSameFile(filepath.Dir(chain), filepath.Dir(t.job.Output))
}

// rebaseBodies has the bodies that are named by a relative path found from the tuned chain's folder.
func (t *tuner) rebaseBodies(doc *document) {
	rebase := func(holder hujson.ValueTrimmed, key string, body *chains.Body) {
		object, isObject := holder.(*hujson.Object)
		if !isObject || body == nil || body.Chain == nil || filepath.IsAbs(body.Name) {
			return
		}
		path := body.Chain.Source.Name
		if !isSameFile(path, filepath.Join(filepath.Dir(t.graph.Source.Name), body.Name)) {
			return
		}
		if relative, err := filepath.Rel(realPath(filepath.Dir(t.job.Output)), realPath(path)); err == nil {
			set(object, key, literal(filepath.ToSlash(relative)))
		}
	}
	for task, object := range doc.tasks {
		rebase(object, "run", task.Body)
		for _, lane := range task.Lanes {
			rebase(valueOf(object, "run"), lane.Name, lane.Body)
		}
	}
}

// realPath gives a path that cannot be resolved as it is.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// checkOutput finds before anything is paid for what would stop the files from being written, or be lost by it.
func (t *tuner) checkOutput() error {
	output := t.job.Output
	if info, err := os.Stat(filepath.Dir(output)); err != nil || !info.IsDir() {
		return fmt.Errorf("%w: there is no folder %s", ErrOutput, filepath.Dir(output))
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() || config.IsAgentFile(output) {
		return fmt.Errorf("%w: %s is no name for a chain. Name a file such as tuned.json", ErrOutput, output)
	}
	inputs := append([]string{t.graph.Source.Name}, t.job.Inputs...)
	for _, link := range t.graph.Links {
		inputs = append(inputs, link.Source.Name)
	}
	outputs := []string{output}
	for _, task := range t.tasks {
		outputs = append(outputs, t.examplesPath(task))
	}
	for _, path := range outputs {
		for _, input := range inputs {
			if isSameFile(path, input) {
				return fmt.Errorf("%w: it would replace %s, which is being read. Choose another name", ErrOutput, path)
			}
		}
	}
	return nil
}

// Write stores the tuned chain and its examples. After [Unchanged] there is nothing to write.
func (o Outcome) Write() error {
	for _, file := range o.Files {
		if err := os.WriteFile(file.Path, []byte(file.Text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
