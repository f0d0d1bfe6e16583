package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestGosDefaultProxyIsThatOfTheToolchainOnPath(t *testing.T) {
	root, links := t.TempDir(), t.TempDir()
	program := filepath.Join(root, "bin", "go")
	if err := errors.Join(os.Mkdir(filepath.Dir(program), 0o755), os.WriteFile(program, nil, 0o755),
		os.WriteFile(filepath.Join(root, "go.env"), []byte("# Defaults\nGOPROXY=https://modules.test,direct\n"), 0o644),
		os.Symlink(program, filepath.Join(links, "go"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOROOT", "")
	for path, want := range map[string]string{links: "https://modules.test,direct", t.TempDir(): "direct"} {
		t.Setenv("PATH", path)
		if got := defaultGoProxy(); got != want {
			t.Errorf("with PATH=%s it is %q, want %q", path, got, want)
		}
	}
}
