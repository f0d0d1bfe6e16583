package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// maxKeptText is the size of the largest file whose text is kept, to show a change by.
const maxKeptText = 256 << 10

// A namedFile is a file that a hook or a server names, as it was at some time.
type namedFile struct {
	// Path is as the command names it, and Target where links lead from there. Within the project they start from its folder.
	Path   string `json:"path"`
	Target string `json:"target,omitempty"`
	Digest string `json:"digest"`
	// Text has its secrets masked. Where there can be none, Note says why.
	Text string `json:"text,omitempty"`
	Note string `json:"note,omitempty"`
}

func (f namedFile) identity() string { return fmt.Sprintf("%q %q %s\n", f.Path, f.Target, f.Digest) }

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// pinOf gives one digest for all that a command names.
func pinOf(files []namedFile) string {
	var all strings.Builder
	for _, file := range files {
		all.WriteString(file.identity())
	}
	return digestOf(all.String())
}

// A fileSurvey finds the files that a command names.
type fileSurvey struct {
	// root is the project's folder and dir the command's, with links resolved.
	root, dir string
	// trusted is the same command as it was trusted, or nil.
	trusted *part
	// exact reads every file, and believes no time stamp.
	exact bool
}

// files lists, in order of path, those that exist.
func (s fileSurvey) files(n *naming) (files []namedFile) {
	roles := s.paths(n)
	for _, path := range slices.Sorted(maps.Keys(roles)) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if roles[path] != executed && s.isOutput(path, info, roles[path]) {
			continue
		}
		files = append(files, s.describe(path, info))
	}
	return files
}

func (s fileSurvey) paths(n *naming) map[string]role {
	folders := []string{s.dir}
	for _, folder := range n.folders {
		folders = append(folders, pathFrom(s.dir, folder))
	}
	roles := map[string]role{}
	for word, r := range n.roles {
		if r != executed && n.written[filepath.Clean(word)] {
			continue
		}
		for _, folder := range folders {
			paths := []string{pathFrom(folder, word)}
			if r == executed && strings.ContainsAny(word, "*?[") {
				matches, _ := filepath.Glob(paths[0]) // a bad pattern is a plain name
				paths = append(paths, matches...)
			}
			for _, path := range paths {
				roles[path] = max(roles[path], r)
			}
		}
	}
	return roles
}

// pathFrom leaves ".." to the system, for which it follows a link that comes before it.
func pathFrom(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name
	}
	if slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..") {
		return name
	}
	return filepath.Clean(name)
}

// isOutput tells a log or a marker, which the command would else outdate by running once.
func (s fileSurvey) isOutput(path string, info fs.FileInfo, r role) bool {
	if isCode(path, info) {
		return false
	}
	if isAmong(filepath.Ext(path), ".log .out .pid .lock .tmp .jsonl .db .sqlite .sqlite3") {
		return true
	}
	wasThere := func(f namedFile) bool { return f.Path == relativeTo(s.root, path) }
	return r == mentioned && s.trusted != nil && !slices.ContainsFunc(s.trusted.Files, wasThere)
}

func isCode(path string, info fs.FileInfo) bool {
	const extensions = ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .lua .go .jar .ps1 .bat .cmd .awk .sed .mk " +
		".json .yaml .yml .toml .ini .cfg .conf .env"
	if info.Mode()&0o111 != 0 || isAmong(strings.ToLower(filepath.Ext(path)), extensions) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 2))
	return err == nil && string(start) == "#!"
}

func (s fileSurvey) describe(path string, info fs.FileInfo) namedFile {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	file := namedFile{Path: relativeTo(s.root, path)}
	if target != path {
		file.Target = relativeTo(s.root, target)
	}
	inProject := isWithin(s.root, target)
	if !inProject && isInstalled(target) {
		file.Note = "a file of the system"
		return file
	}
	digest, data, err := s.read(target, info)
	file.Digest = digest
	if s.trusted != nil {
		if i := slices.IndexFunc(s.trusted.Files, func(f namedFile) bool { return f.identity() == file.identity() }); i >= 0 {
			return s.trusted.Files[i] // spares each turn the masking
		}
	}
	switch {
	case err != nil:
		file.Note = "it cannot be read"
	case !inProject:
		file.Note = "it lies outside the project"
	case policies.NamedLikeSecret(file.Path) || policies.NamedLikeSecret(file.Target):
		file.Note = "it may hold secrets"
	case info.Size() > maxKeptText:
		file.Note = fmt.Sprintf("it is over %d KiB", maxKeptText>>10)
	case bytes.IndexByte(data, 0) >= 0:
		file.Note = "it is not text"
	default:
		file.Text = masked(strings.ToValidUTF8(string(data), "\uFFFD"))
	}
	return file
}

// isInstalled spares a project new trust after each upgrade of the system's Python.
func isInstalled(path string) bool {
	return slices.ContainsFunc(strings.Fields("/usr /bin /sbin /lib /nix /snap /opt/homebrew /proc /sys"), func(folder string) bool {
		return isWithin(folder, path)
	})
}

// largeFiles holds a digested by path, so that a turn does not read a server's whole program again.
var largeFiles sync.Map

type digested struct {
	info   fs.FileInfo
	digest string
}

// read gives a file's digest and, unless it is large, its text.
func (s fileSurvey) read(path string, info fs.FileInfo) (digest string, text []byte, err error) {
	if info.Size() <= maxKeptText {
		if text, err = schemas.ReadFile(path); err != nil {
			return "", nil, err
		}
		digest = digestOf(string(text))
		text, err = schemas.DecodeText(text)
		return digest, text, err
	}
	if entry, ok := largeFiles.Load(path); ok && !s.exact {
		known := entry.(digested)
		if os.SameFile(known.info, info) && known.info.Size() == info.Size() && known.info.ModTime().Equal(info.ModTime()) {
			return known.digest, nil, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", nil, err
	}
	digest = fmt.Sprintf("%x", sum.Sum(nil))
	largeFiles.Store(path, digested{info, digest})
	return digest, nil, nil
}

func isWithin(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// relativeTo shortens a path that starts with root.
func relativeTo(root, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, root+string(filepath.Separator)))
}
