package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

const trustFile = "trusted.json"

type trustList struct {
	Projects []string `json:"projects"`
}

// Trust lets the project that dir is in supply files by name, and returns its
// folder. Trust does not reach another project inside that folder.
func (h Home) Trust(dir string) (project string, err error) {
	if project = projectOf(dir); project == "" {
		return "", errors.New("your home folder is not a project, and its files need no trust: run this in a project's folder")
	}
	return project, h.setTrust(project, true)
}

// Revoke undoes [Home.Trust]. The folder need not exist any more.
func (h Home) Revoke(dir string) (project string, err error) {
	if project = projectOf(dir); project == "" {
		return "", errors.New("your home folder is not a project: run this in a project's folder")
	}
	return project, h.setTrust(project, false)
}

// Trusted reports whether the project that dir is in is trusted. If the list cannot be read, none is.
func (h Home) Trusted(dir string) bool { return h.trusts(projectOf(dir)) }

func (h Home) trusts(project string) bool {
	list, err := h.readTrust()
	return err == nil && project != "" && slices.Contains(list.Projects, project)
}

// Skipped lists the files that the project would supply if it were trusted, relative to its folder.
func (h Home) Skipped(dir string) []string {
	var skipped []string
	_, untrusted := h.places(dir)
	for _, place := range untrusted {
		for _, pattern := range chainPatterns() { // they match policies too
			files, _ := fs.Glob(os.DirFS(place), pattern) // the patterns are valid
			for _, file := range slices.DeleteFunc(files, isOwnFile) {
				skipped = append(skipped, filepath.Join(filepath.Base(place), file))
			}
		}
	}
	return append(skipped, h.skippedExtensions(dir)...)
}

// SkippedNotice tells a person what [Home.Skipped] lists and how to allow it. It is "" if that is nothing.
func (h Home) SkippedNotice(dir string) string {
	const most = 5
	files := h.Skipped(dir)
	if len(files) == 0 {
		return ""
	}
	if len(files) > most {
		files = append(files[:most-1], fmt.Sprintf("and %d more", len(files)-most+1))
	}
	return fmt.Sprintf("This project is not trusted, so its files are skipped: %s. Read them, then run `catena trust` in %s to use them.",
		strings.Join(files, ", "), projectOf(dir))
}

// projectOf returns the resolved folder of dir's project, or "" if it is in none.
func projectOf(dir string) string {
	if root := projectRoot(dir); root != "" {
		return realPath(root)
	}
	return ""
}

func (h Home) setTrust(project string, trusted bool) error {
	return h.locked(func() error {
		list, err := h.readTrust()
		if err != nil || slices.Contains(list.Projects, project) == trusted {
			return err
		}
		if trusted {
			list.Projects = append(list.Projects, project)
		} else {
			list.Projects = slices.DeleteFunc(list.Projects, func(p string) bool { return p == project })
		}
		data, err := json.MarshalIndent(list, "", "  ")
		if err != nil {
			return err
		}
		return replaceFile(filepath.Join(h.Dir, trustFile), append(data, '\n'))
	})
}

func (h Home) readTrust() (list trustList, err error) {
	path := filepath.Join(h.Dir, trustFile)
	data, err := readOptional(path)
	if err != nil {
		return list, err
	}
	if doc, _ := schemas.Parse(path, data); doc == nil || doc.Decode(&list) != nil {
		return list, fmt.Errorf(`%s is damaged; make it read {"projects": ["FOLDER"]}, or delete it and trust your projects again`, path)
	}
	return list, nil
}

// ProjectDir returns the folder whose .catena and .contenox apply in dir, or "" in the user's own folder.
func ProjectDir(dir string) string { return projectOf(dir) }
