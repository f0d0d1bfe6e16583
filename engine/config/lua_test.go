package config

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheSearchForLuaModulesIsBounded(t *testing.T) {
	home := Folder{Dir: t.TempDir()}
	modules := filepath.Join(home.Dir, LuaModules)
	if err := os.Mkdir(modules, 0o700); err != nil {
		t.Fatal(err)
	}
	paths := []string{filepath.Join(home.Dir, LuaInit)}
	for i := range maxLuaEntries {
		paths = append(paths, filepath.Join(modules, strconv.Itoa(i)))
	}
	for _, path := range paths {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := home.Lua(t.TempDir())[0].Files[LuaInit].Err; err == nil || !strings.Contains(err.Error(), "5000 files") {
		t.Errorf("got %v", err)
	}
}
