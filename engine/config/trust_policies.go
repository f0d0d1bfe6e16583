package config

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// Policies are the files that together decide a run's calls.
type Policies struct {
	// InForce is what [Folder.FindPolicy] finds.
	InForce File
	// Replaced, unless it is nil, is the trusted text of the project's policy
	// that would be in force had it not changed. Nothing that it stops may pass.
	Replaced *File
	// Unvetted are the project's policies that would be used if they were
	// trusted as they are. They may restrict, and allow nothing.
	Unvetted []File
}

// FindPolicy finds a policy by its name or path. "" asks for the one that
// hitl-policy-name names, else "default". It passes over a project's policy
// that has changed since it was trusted.
func (h Folder) FindPolicy(nameOrPath, projectDir string) (File, error) {
	found, _, err := h.At(projectDir).findTrusted(nameOrPath, projectDir)
	return found.InForce, err
}

// FindPolicies is [Folder.FindPolicy], with what else binds a run in the project.
func (h Folder) FindPolicies(nameOrPath, projectDir string) (Policies, error) {
	h = h.At(projectDir)
	found, name, err := h.findTrusted(nameOrPath, projectDir)
	if err == nil {
		found.Unvetted, err = h.unvettedPolicies(name, projectDir, found.InForce)
	}
	return found, err
}

func (h Folder) policySearch(base string, ownFolders []string) search {
	return search{
		kind: schemas.Policy, base: base, patterns: []string{"hitl-policy-*.json"},
		places: slices.Concat(ownFolders, h.usersPlaces()), builtin: policies.PresetText, builtinNames: policies.PresetNames,
	}
}

// forSetting starts a relative path from the first place, which is the project's .catena if that is searched.
func (s search) forSetting() search {
	s.base = s.places[0]
	return s
}

// findTrusted also returns the name that it looked for.
func (h Folder) findTrusted(nameOrPath, projectDir string) (found Policies, name string, err error) {
	project := h.standing(projectDir)
	if project.recordErr != nil {
		return found, "", project.recordErr
	}
	s := h.policySearch(projectDir, nil)
	s.places, s.untrusted = h.places(projectDir)
	setting := ""
	if nameOrPath == "" {
		config, err := h.LoadFor(projectDir)
		if err != nil {
			return found, "", err
		}
		var owner string
		if setting, owner = config.lookup(PolicyName, projectDir); owner != "" {
			s.base = owner
		} else {
			s = s.forSetting()
			s.vetsPaths = setting == project.was.policyName() || !filepath.IsAbs(expandTilde(setting))
		}
	}
	name = cmp.Or(nameOrPath, setting, "default")
	unchanged, asTrusted := s, s
	if project.trusted {
		unchanged.vetted, asTrusted.vetted = project.policyTexts(false), project.policyTexts(true)
	}
	found.InForce, err = unchanged.findGiven(name)
	if project.trusted {
		earlier, earlierErr := asTrusted.findGiven(name)
		if earlierErr == nil && !earlier.equals(found.InForce) {
			found.Replaced = &earlier
		}
	}
	if setting != "" && found.Replaced != nil && errors.Is(err, ErrNotFound) {
		found.InForce, err = unchanged.find("default")
	} else if setting != "" {
		err = namedBySetting(err, PolicyName)
	}
	return found, name, err
}

func (f File) equals(other File) bool { return f.Name == other.Name && bytes.Equal(f.Data, other.Data) }

// policyTexts says what a search may take for a path: the file on disk, or else
// the text that it was trusted with, if earlier texts are wanted, or else nothing.
func (s *standing) policyTexts(earlier bool) func(path string) (onDisk bool, text []byte) {
	return func(path string) (bool, []byte) {
		name := relativeTo(s.root, path)
		trusted := s.was.find(func(p part) bool { return p.Kind == policyPart && p.Name == name })
		switch {
		case trusted == nil:
			return s.home.IsUsers(path), nil
		case s.now.holds(*trusted) || s.partOfPolicy(path).equals(*trusted): // or only an earlier setting names it
			return true, nil
		case earlier && trusted.Text != "":
			return false, []byte(trusted.Text)
		}
		return false, nil
	}
}

// unvettedPolicies looks, as if all were trusted, for the project's own choice and for the name in use.
func (h Folder) unvettedPolicies(name, projectDir string, inForce File) (files []File, _ error) {
	project := h.standing(projectDir)
	own := h.ownFolders(project.root)
	if len(own) == 0 || project.trusted && len(project.changes()) == 0 {
		return nil, nil
	}
	choice, err := project.chosenPolicy()
	if err != nil {
		return nil, err
	}
	s := h.policySearch(projectDir, own)
	s.wary = true
	add := func(s search, name string, chosenAnew bool) error {
		file, err := s.findGiven(name)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return Unvetted(err)
		}
		isVetted, _ := project.policyTexts(false)(file.Name)
		if (chosenAnew || !isVetted && !file.Builtin) && !file.equals(inForce) && !slices.ContainsFunc(files, file.equals) {
			files = append(files, file)
		}
		return nil
	}
	if err := add(s.forSetting(), cmp.Or(choice, "default"), choice != "" && choice != project.was.policyName()); err != nil {
		return nil, err
	}
	if filepath.IsAbs(expandTilde(name)) {
		return files, nil // it may be a pipe, and is what it is whoever trusts it
	}
	err = add(s, name, false)
	return files, err
}

// Unvetted adds to the findings about one of [Policies.Unvetted] why they stop a run.
func Unvetted(err error) error {
	found, ok := errors.AsType[schemas.Diagnostics](err)
	if !ok || len(found) == 0 {
		return err
	}
	return append(slices.Clip(found), schemas.Diagnostic{
		Pos: schemas.Pos{File: found[0].File}, Severity: schemas.Error, Hint: "mend the file, or remove it",
		Message: "a project's rules that deny or ask apply before it is trusted, and these cannot be read",
	})
}

// chosenPolicy reads hitl-policy-name from a file in which anything else may be amiss.
func (s *standing) chosenPolicy() (string, error) {
	path := filepath.Join(s.root, ".catena", "config.json")
	if s.home.IsUsers(path) {
		return "", nil
	}
	data, _ := readRegular(path) // what cannot be read names no policy
	if !mentions(data, PolicyName) {
		return "", nil
	}
	doc, found := schemas.Parse(path, data)
	if doc == nil {
		return "", Unvetted(found)
	}
	return doc.Text("/settings/" + PolicyName), nil
}
