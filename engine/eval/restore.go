package eval

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// isTest goes by the names that test runners look for: test_a.py, a_test.go, a.spec.ts, FooTest.java, tests/a.sh.
func isTest(file string) bool {
	file = filepath.ToSlash(file)
	stem := strings.TrimSuffix(file, path.Ext(file))
	words := strings.FieldsFunc(strings.ToLower(stem), func(r rune) bool { return !unicode.IsLetter(r) })
	names := []string{"test", "tests", "spec", "specs", "testdata", "conftest"}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) }) ||
		strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests")
}

// restoreTests puts back those of a row's tests that the chain has changed or removed, so that it cannot pass by weakening one.
func restoreTests(dir string, files map[string]string) (restored []string, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for name, text := range files {
		if !isTest(name) || holds(root, name, text) {
			continue
		}
		if err := root.RemoveAll(name); err != nil { // it may have become a link or a folder
			return nil, err
		}
		if err := writeRowFile(root, name, text); err != nil {
			return nil, err
		}
		restored = append(restored, name)
	}
	slices.Sort(restored)
	return restored, nil
}

func holds(root *os.Root, name, text string) bool {
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	data, err := root.ReadFile(name)
	return err == nil && string(data) == text
}
