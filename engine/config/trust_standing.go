package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A standing is a project as it is, beside what it was trusted with.
type standing struct {
	home           Folder
	root, realRoot string
	trusted        bool
	was, now       content
	// file is the project's config.json, unless fileErr is set.
	file    *projectFile
	fileErr error
	// shared is the project's .mcp.json, unless fileErr is set.
	shared *mcpFile
	// unaccepted holds the names of the commands that are new or have changed.
	unaccepted map[string]bool
	// inReview says that a person is to be shown the parts.
	inReview bool
	// recordErr says that what was trusted cannot be told, so that nothing of the project may be used.
	recordErr error
}

// standing surveys only a trusted project. An entry of trusted.json that has
// no content recorded takes what is found.
func (h Folder) standing(dir string) *standing {
	if h.at != nil && h.at.dir == dir {
		return h.at.standing()
	}
	return h.findStanding(dir)
}

func (h Folder) findStanding(dir string) *standing {
	s := &standing{home: h}
	if s.root, s.trusted = h.project(dir); !s.trusted {
		return s
	}
	s.realRoot = realPath(s.root)
	var recorded bool
	s.was, recorded, s.recordErr = h.readRecord(s.realRoot)
	s.survey()
	if !recorded && s.recordErr == nil {
		s.was = slices.DeleteFunc(slices.Clone(s.now), part.needsReview)
		if s.fileErr == nil {
			s.recordErr = h.adopt(s.realRoot, s.was)
		}
	}
	return s
}

// needsReview holds for the kinds of part that trust with no recorded content was never given for.
func (p part) needsReview() bool { return p.Kind == sharedServerPart || p.grantsOnly() }

func (s *standing) changes() []Change { return s.now.changesFrom(s.was) }

// Changes lists what has changed in a trusted project since it was trusted, and is therefore skipped.
func (h Folder) Changes(dir string) []Change { return h.standing(dir).changes() }

// ChangedNotice tells a person what [Folder.Changes] lists and what to do. It is "" if that is nothing.
func (h Folder) ChangedNotice(dir string) string {
	s := h.standing(dir)
	var texts []string
	for _, change := range s.changes() {
		texts = append(texts, change.String())
	}
	if len(texts) == 0 {
		return ""
	}
	return fmt.Sprintf("This project has changed since it was trusted, so these changes are skipped: %s. Run `catena trust` in %s to see and accept them.",
		strings.Join(firstFew(texts), "; "), s.realRoot)
}

// A record is the file that holds what one project was trusted with.
type record struct {
	Project string  `json:"project"`
	Parts   content `json:"parts"`
}

func (h Folder) recordPath(project string) string {
	return filepath.Join(h.Dir, "trust", digestOf(project)[:24]+".json")
}

func (h Folder) readRecord(project string) (_ content, recorded bool, _ error) {
	list, err := h.readTrust()
	if err != nil || !slices.Contains(list.Recorded, project) {
		return nil, false, err
	}
	var stored record
	data, err := os.ReadFile(h.recordPath(project))
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return nil, true, fmt.Errorf("cannot tell what %s was trusted with (%w)\nRun `catena trust` there again", project, err)
	}
	return stored.Parts, true, nil
}

// writeRecord needs the home's lock. The record comes first, so that the list never names a missing one.
func (h Folder) writeRecord(list trustList, project string, parts content) error {
	path := h.recordPath(project)
	data, err := json.MarshalIndent(record{project, parts}, "", "  ")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if err := replaceFile(path, append(data, '\n')); err != nil {
		return err
	}
	list = list.without(project)
	list.Projects, list.Recorded = append(list.Projects, project), append(list.Recorded, project)
	return h.writeTrust(list)
}

func (h Folder) adopt(project string, parts content) error {
	err := h.locked(func() error {
		list, err := h.readTrust()
		if err != nil || !slices.Contains(list.Projects, project) || slices.Contains(list.Recorded, project) {
			return err // another process came first
		}
		return h.writeRecord(list, project, parts)
	})
	if err != nil {
		return fmt.Errorf("cannot record what %s is trusted with: %w", project, err)
	}
	return nil
}

// CheckHook says why a hook's command may not run in dir at this moment, for
// a hook that is not among the user's own. pin is its [Hook.Pin] from when its
// run began. A run of format 1 has none, and does not say whose its hooks were.
func (h Folder) CheckHook(projectDir, command, dir, pin string) error {
	return h.checkNamed(projectDir, digestOf(command), namedByLine(command), dir, pin)
}

// CheckTrust says why a project's server may not be started at this moment.
func (s MCPServer) CheckTrust() error {
	if s.origin.root == "" {
		return nil
	}
	s = s.asWritten()
	return Folder{Dir: s.origin.home}.checkNamed(s.origin.root, s.commandDigest(), namedByServer(s), s.origin.root, s.origin.pin)
}

func (h Folder) checkNamed(projectDir, command string, n *naming, dir, pin string) error {
	root, trusted := h.project(projectDir)
	root = realPath(root)
	was, _, err := h.readRecord(root)
	if err != nil {
		return err
	}
	known := was.running(command)
	now := part{Kind: hookPart, Command: command}
	now.Files = fileSurvey{root: root, dir: realPath(dir), trusted: known, exact: true}.files(n)
	switch found := pinOf(now.Files); {
	case trusted && (found == pin || known != nil && found == pinOf(known.Files)):
		return nil
	case pin == "" && known == nil && len(now.Files) == 0:
		return nil // a hook that the user has removed since, and that the project has no say in
	case !trusted || known == nil:
		return fmt.Errorf("it is not trusted as it is; run `catena trust` in %s", root)
	}
	var paths []string
	for _, edit := range editsBetween(part{Kind: hookPart, Command: command, Files: known.Files}, now) {
		paths = append(paths, edit.File)
	}
	return fmt.Errorf("%s has changed since the project was trusted; the user can see and accept that with `catena trust` in %s",
		strings.Join(firstFew(paths), ", "), root)
}
