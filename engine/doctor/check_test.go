package doctor_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
)

func TestAFolderIsCheckedWithoutOtherProgramsFiles(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	const broken = `{"tasks": [{"id": "a", "handler": "eval"}]}`
	for name, text := range map[string]string{
		"good.json":                `{"tasks": [{"id": "a", "handler": "eval", "expr": "1"}]}`,
		"sub/bad.json":             broken,
		"rules.json":               `{"default_action": "deny"}`,
		"package.json":             `{"name": "other"}`,
		"node_modules/theirs.json": broken,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	home := session.OpenAt(t.TempDir())
	defer home.Close()

	var got []string
	for _, file := range (doctor.Checker{Home: home, Dir: dir}).Check([]string{dir}, nil) {
		got = append(got, fmt.Sprintf("%s %s %t", filepath.ToSlash(file.File), file.Kind, file.OK))
	}
	if want := []string{"good.json chain true", "rules.json policy true", "sub/bad.json chain false"}; !slices.Equal(got, want) {
		t.Errorf("checked %q", got)
	}
}

func TestAFileWithOneSectionIsKnownByIt(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	home := session.OpenAt(t.TempDir())
	defer home.Close()
	for section, want := range map[string]string{
		"sandbox": "policy", "compute": "policy", "hooks": "config", "mcp_servers": "config", "acp_agents": "config",
	} {
		path := filepath.Join(t.TempDir(), "mine.json")
		if err := os.WriteFile(path, []byte(`{"`+section+`": {}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		files := (doctor.Checker{Home: home, Dir: filepath.Dir(path)}).Check([]string{path}, nil)
		if len(files) != 1 || fmt.Sprint(files[0].Kind) != want {
			t.Errorf("a file with only %q is checked as %+v, want a %s", section, files, want)
		}
	}
}
