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
	// Recorded are those whose content is on record. The others take what is found at their next use.
	Recorded []string `json:"recorded,omitempty"`
}

func (l trustList) without(project string) trustList {
	is := func(p string) bool { return p == project }
	return trustList{slices.DeleteFunc(slices.Clone(l.Projects), is), slices.DeleteFunc(slices.Clone(l.Recorded), is)}
}

// A Review is what trusting a project would accept.
type Review struct {
	Project string
	// Changes are those since the project was trusted. If it was not, all its parts count as added.
	Changes []Change
	// Unread says why the project's config.json is no part of the review.
	Unread error

	standing *standing
}

// Review looks at the project that dir is in, and stores nothing.
func (h Folder) Review(dir string) (*Review, error) {
	s := &standing{home: h, inReview: true}
	if s.root, s.trusted = h.project(dir); s.root == "" {
		return nil, errors.New("your home folder is not a project, and its files need no trust: run this in a project's folder")
	}
	s.realRoot = realPath(s.root)
	s.was, _, _ = h.readRecord(s.realRoot) // without it, all is shown
	s.survey()
	return &Review{Project: s.realRoot, Changes: s.changes(), Unread: s.fileErr, standing: s}, nil
}

// Accept trusts the project as it was reviewed, whatever has become of its files since.
func (r *Review) Accept() error {
	home := r.standing.home
	return home.locked(func() error {
		list, err := home.readTrust()
		if err != nil {
			return err
		}
		return home.writeRecord(list, r.Project, r.standing.now)
	})
}

// Trust lets the project that dir is in supply files by name, accepts its
// hooks, MCP servers and policies as they are, and returns its folder. Trust
// does not reach another project inside that folder.
func (h Folder) Trust(dir string) (project string, err error) {
	review, err := h.Review(dir)
	if err != nil {
		return "", err
	}
	return review.Project, review.Accept()
}

// TrustPolicy accepts one new policy that Catena has written into a trusted
// project for the user. Any other change stays skipped.
func (h Folder) TrustPolicy(dir, path string) error {
	s := h.standing(dir)
	if !s.trusted || s.recordErr != nil {
		return s.recordErr
	}
	name := relativeTo(s.realRoot, realPath(path))
	isIt := func(p part) bool { return p.Kind == policyPart && p.Name == name }
	return h.locked(func() error {
		list, err := h.readTrust()
		if err != nil {
			return err
		}
		was, recorded, err := h.readRecord(s.realRoot)
		written := s.now.find(isIt)
		if err != nil || !recorded || written == nil || was.find(isIt) != nil {
			return err
		}
		return h.writeRecord(list, s.realRoot, append(was, *written))
	})
}

// Revoke undoes [Folder.Trust]. The folder need not exist any more.
func (h Folder) Revoke(dir string) (project string, err error) {
	root, _ := h.project(dir)
	if root == "" {
		return "", errors.New("your home folder is not a project: run this in a project's folder")
	}
	project = realPath(root)
	return project, h.locked(func() error {
		list, err := h.readTrust()
		if err != nil || !slices.Contains(list.Projects, project) {
			return err
		}
		if err := h.writeTrust(list.without(project)); err != nil {
			return err
		}
		return os.RemoveAll(h.recordPath(project))
	})
}

// Trusted reports whether the project that dir is in is trusted. If the list cannot be read, none is.
func (h Folder) Trusted(dir string) bool {
	_, trusted := h.project(dir)
	return trusted
}

// Skipped lists the files that the project would supply if it were trusted, relative to its folder.
func (h Folder) Skipped(dir string) []string {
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

// SkippedNotice tells a person what [Folder.Skipped] lists and how to allow it. It is "" if that is nothing.
func (h Folder) SkippedNotice(dir string) string {
	files := h.Skipped(dir)
	if len(files) == 0 {
		return ""
	}
	exception := ""
	if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(filepath.Base(file), "hitl-policy-") }) {
		exception = " Its policy can only deny and ask."
	}
	return fmt.Sprintf("This project is not trusted, so its files are skipped: %s.%s Read them, then run `catena trust` in %s to use them.",
		strings.Join(firstFew(files), ", "), exception, projectOf(dir))
}

// firstFew shortens a list for a notice.
func firstFew(items []string) []string {
	const most = 5
	if len(items) <= most {
		return items
	}
	return append(items[:most-1], fmt.Sprintf("and %d more", len(items)-most+1))
}

// projectOf returns the resolved folder of dir's project, or "" if it is in none.
func projectOf(dir string) string {
	if root := projectRoot(dir); root != "" {
		return realPath(root)
	}
	return ""
}

func (h Folder) writeTrust(list trustList) error {
	data, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(h.Dir, trustFile), append(data, '\n'))
}

func (h Folder) readTrust() (list trustList, err error) {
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
