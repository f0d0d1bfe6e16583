package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// LuaInit is the file that is run, in home or a project's .catena. LuaModules is the folder beside it that it can require from.
const LuaInit, LuaModules = "init.lua", "lua"

const (
	// luaPart is all of a project's Lua. Any file of it can change what the others do, so it is skipped as one.
	luaPart     = "Lua code"
	maxLuaFiles = 500
	// maxLuaEntries bounds the search for them, since lua/ may be a link to a whole disk, in a project that nobody has trusted.
	maxLuaEntries = 10 * maxLuaFiles
)

// LuaCode is one folder's Lua, as it was at one moment.
type LuaCode struct {
	Dir string
	// Files has them by their paths from Dir, with slashes.
	Files map[string]LuaFile
}

// A LuaFile is a file's text, or why there is none.
type LuaFile struct {
	Text string
	Err  error

	digest string
}

// Equal reports whether the two are the same files in the same folder.
func (c LuaCode) Equal(other LuaCode) bool {
	return c.Dir == other.Dir && maps.EqualFunc(c.Files, other.Files, func(a, b LuaFile) bool { return a.digest == b.digest })
}

// Lua reads the Lua that may run in a project: its own, if that is as it was trusted, and then the user's.
func (h Folder) Lua(projectDir string) (found []LuaCode) {
	root, trusted := h.project(projectDir)
	if dir := h.luaDirOf(root); trusted && dir != "" {
		if code, pinned := h.standing(projectDir).readLua(dir); pinned {
			found = append(found, code)
		}
	}
	if hasLuaInit(h.Dir) {
		found = append(found, readLua(h.Dir, ""))
	}
	return found
}

// LuaStamp changes whenever [Folder.Lua] may have, and reads no file. It is "" if there is no init.lua, trusted or not.
func (h Folder) LuaStamp(projectDir string) string {
	paths := slices.Concat(luaFilesIn(h.Dir), luaFilesIn(h.luaDirOf(projectRoot(projectDir))))
	if len(paths) == 0 {
		return ""
	}
	var stamp strings.Builder
	for _, path := range append(paths, filepath.Join(h.Dir, trustFile)) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String() + "."
}

// StrayLua warns of a folder of modules that nothing loads.
func (h Folder) StrayLua(projectDir string) (stray schemas.Diagnostics) {
	dirs := []string{h.Dir}
	if root := projectRoot(projectDir); root != "" {
		dirs = append(dirs, filepath.Join(root, ".catena"))
	}
	for _, dir := range dirs {
		if hasAny(dir, LuaModules) && !hasLuaInit(dir) {
			stray = append(stray, schemas.Diagnostic{
				Pos: schemas.Pos{File: filepath.Join(dir, LuaModules)}, Severity: schemas.Warning,
				Message: "this is not used: only init.lua is run", Hint: `write an init.lua beside it, with a line require("NAME") for each file`,
			})
		}
	}
	return stray
}

// luaDirOf gives the folder of a project's init.lua, or "" if it has none of its own.
func (h Folder) luaDirOf(root string) string {
	dir := filepath.Join(root, ".catena")
	if root == "" || !hasLuaInit(dir) || realPath(dir) == realPath(h.Dir) {
		return ""
	}
	return filepath.Join(realPath(root), ".catena")
}

func hasLuaInit(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, LuaInit))
	return dir != "" && err == nil
}

// luaFilesIn lists a folder's init.lua and then its modules, as far as the limits allow.
func luaFilesIn(dir string) []string {
	paths, _ := listLua(dir)
	return paths
}

func listLua(dir string) (paths []string, whole bool) {
	if !hasLuaInit(dir) {
		return nil, true
	}
	paths, entries := []string{filepath.Join(dir, LuaInit)}, 0
	modules := filepath.Join(dir, LuaModules) + string(filepath.Separator) // so that a link to a folder is followed
	// A module in a folder that cannot be listed is reported by the require that wants it.
	_ = filepath.WalkDir(modules, func(path string, entry fs.DirEntry, _ error) error {
		switch entries++; {
		case entry == nil, len(paths) > maxLuaFiles, entries > maxLuaEntries:
			return filepath.SkipAll
		case path != modules && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".lua" && !strings.HasPrefix(entry.Name(), "."): // editors leave hidden copies
			paths = append(paths, path)
		}
		return nil
	})
	return paths, len(paths) <= maxLuaFiles && entries <= maxLuaEntries
}

// readLua refuses a file whose links lead out of boundary, unless that is "".
func readLua(dir string, boundary string) LuaCode {
	paths, whole := listLua(dir)
	code := LuaCode{Dir: dir, Files: map[string]LuaFile{}}
	if !whole {
		code.Files[LuaInit] = LuaFile{Err: fmt.Errorf("there are more than %d Lua files beside it, or more than %d files of any kind in lua/", maxLuaFiles, maxLuaEntries)}
		return code
	}
	for _, path := range paths {
		code.Files[relativeTo(filepath.Clean(dir), path)] = readLuaFile(path, boundary)
	}
	return code
}

func readLuaFile(path, boundary string) LuaFile {
	if boundary != "" && !isWithin(boundary, realPath(path)) {
		return LuaFile{Err: errors.New("it is a link that leads out of the repository")}
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxKeptText {
		return LuaFile{Err: fmt.Errorf("it is larger than the limit of %d KiB; split it into modules", maxKeptText>>10)}
	}
	data, err := readRegular(path)
	if err != nil {
		return LuaFile{Err: err}
	}
	text, err := schemas.DecodeText(data)
	return LuaFile{Text: string(text), Err: err, digest: digestOf(string(data))}
}

func (p part) isLua() bool { return p.Kind == luaPart }

func (s *standing) surveyLua() {
	paths := luaFilesIn(s.home.luaDirOf(s.root))
	if paths == nil {
		return
	}
	const text = "It runs as a session opens, and adds commands and options.\n"
	p := part{Kind: luaPart, Name: ".catena", Digest: digestOf(luaPart), Text: text}
	survey := fileSurvey{root: s.realRoot, trusted: s.was.find(part.isLua)}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // any other is not read either
			p.Files = append(p.Files, survey.describe(path, info))
		}
	}
	s.now = append(s.now, p)
}

// readLua compares the very bytes that will run with the record, since the files may have changed since the survey.
func (s *standing) readLua(dir string) (_ LuaCode, pinned bool) {
	now := s.now.find(part.isLua)
	if now == nil || s.recordErr != nil || !s.was.holds(*now) {
		return LuaCode{}, false
	}
	code := readLua(dir, LinkBoundary(s.realRoot))
	for name, file := range code.Files {
		isIt := func(f namedFile) bool { return f.Path == ".catena/"+name && f.Digest == file.digest }
		if file.Err == nil && !slices.ContainsFunc(now.Files, isIt) {
			return LuaCode{}, false
		}
	}
	return code, code.Files[LuaInit].digest != "" || code.Files[LuaInit].Err != nil
}
