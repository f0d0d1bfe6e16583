package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/internal/sandbox/jail"
)

// A repository is a checkout, its own git folder, and the one that it shares with other worktrees.
type repository struct{ top, own, common string }

// findRepository finds the one that a folder lies in. One that holds the user's whole home is more than a project's.
func findRepository(folder, user string) repository {
	for top := folder; len(top) > 1 && (top == folder || !jail.Within(top, user)); top = filepath.Dir(top) {
		if r := repositoryAt(top); r.top != "" {
			return r
		}
	}
	return repository{}
}

func repositoryAt(top string) repository {
	own := filepath.Join(top, ".git")
	if pointer, err := os.ReadFile(own); err == nil {
		own = from(top, strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")))
	}
	own, err := filepath.EvalSymlinks(own)
	if err != nil {
		return repository{}
	}
	shared, _ := os.ReadFile(filepath.Join(own, "commondir"))
	common, err := filepath.EvalSymlinks(from(own, strings.TrimSpace(string(shared))))
	if err != nil {
		return repository{}
	}
	// A pointer to any other folder must not make that writable.
	for _, name := range []string{"objects", "refs", "config"} {
		if _, err := os.Stat(filepath.Join(common, name)); err != nil {
			return repository{}
		}
	}
	return repository{top, own, common}
}

// gitSettings are what git's configuration says in one repository.
type gitSettings struct {
	// files are those that were read or would be, with their stamps.
	files map[string]stamp
	// programs are the paths of what git would run.
	programs []string
	// personal are the user's own settings that a commit needs, as a file's text.
	personal, ignoreFile string
}

var knownSettings = struct {
	sync.Mutex
	recent.Cache[[2]string, *gitSettings]
}{Cache: recent.Cache[[2]string, *gitSettings]{Limit: 1000}}

var personalKeys = []string{"user.name", "user.email", "core.autocrlf", "core.eol", "init.defaultbranch", "pull.rebase", "merge.conflictstyle",
	"filter.lfs.clean", "filter.lfs.smudge", "filter.lfs.process", "filter.lfs.required"}

func (l *layout) gitSettings(r repository) (*gitSettings, error) {
	knownSettings.Lock()
	defer knownSettings.Unlock()
	key := [2]string{r.top, l.user}
	if s, known := knownSettings.Get(key); known && s.current() {
		return s, nil
	}
	s, err := l.askGit(r)
	if err == nil {
		knownSettings.Put(key, s, 1)
	}
	return s, err
}

func (s *gitSettings) current() bool {
	for file, then := range s.files {
		if now, _ := stampOf(file); now != then {
			return false
		}
	}
	return true
}

func (s *gitSettings) watch(file string) {
	if _, watched := s.files[file]; watched {
		return
	}
	now, _ := stampOf(file)
	if !now.settled() {
		now.inode++ // so that it is read again
	}
	s.files[file] = now
}

func (l *layout) askGit(r repository) (*gitSettings, error) {
	personal := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(l.user, ".config"))
	s := &gitSettings{files: map[string]stamp{}, ignoreFile: filepath.Join(personal, "git", "ignore")}
	for _, file := range []string{r.common + "/config", r.own + "/config.worktree", l.user + "/.gitconfig", personal + "/git/config"} {
		s.watch(file)
	}
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "--git-dir", r.own, "config", "--list", "--show-origin", "-z")
	cmd.Dir = r.top
	listed, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return s, nil
	} else if err != nil {
		return nil, fmt.Errorf("`git config --list` fails in %s, so its hooks cannot be found: %w", r.top, err)
	}
	if len(listed) > 0 && !slices.Contains(strings.Split(string(listed), "\x00"), "file:"+r.common+"/config") {
		// With a damaged HEAD git overlooks the repository, whose settings count again once that is mended.
		more, _ := exec.CommandContext(ctx, "git", "config", "--file", r.common+"/config", "--includes", "--list", "--show-origin", "-z").Output()
		listed = append(listed, more...)
	}
	for entry := range slices.Chunk(strings.Split(string(listed), "\x00"), 2) {
		if len(entry) == 2 {
			key, value, _ := strings.Cut(entry[1], "\n")
			s.take(l.user, r.top, from(r.top, strings.TrimPrefix(entry[0], "file:")), key, value)
		}
	}
	return s, nil
}

// take notes one setting of a file.
func (s *gitSettings) take(user, top, file, key, value string) {
	s.watch(file)
	path := value
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		path = filepath.Join(user, rest)
	}
	switch section, name, _ := strings.Cut(key, "."); {
	case (section == "include" || section == "includeif") && strings.HasSuffix(key, ".path"):
		s.watch(from(filepath.Dir(file), path))
	case key == "core.hookspath":
		if path = from(top, path); filepath.Base(path) == "_" { // husky's stubs run the scripts beside their folder
			path = filepath.Dir(path)
		}
		s.programs = append(s.programs, path)
	case key == "core.fsmonitor" && strings.Contains(path, "/"):
		s.programs = append(s.programs, from(top, path))
	case key == "core.excludesfile":
		s.ignoreFile = from(top, path)
	case slices.Contains(personalKeys, key):
		if sub, last, ok := strings.Cut(name, "."); ok {
			section, name = section+" "+gitQuote(sub), last
		}
		s.personal += fmt.Sprintf("[%s]\n%s = %s\n", section, name, gitQuote(value))
	}
}

var gitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func gitQuote(text string) string { return `"` + gitEscaper.Replace(text) + `"` }

// keepIndexed makes git take a masked file for what its index has, so that a mask is never committed.
const keepIndexed = `[filter "sandbox"]
clean = git cat-file blob :0:%f
smudge = cat
required = true
`

// noUpstreams lets git check out a remote's branch. It would stop halfway, as it cannot note the upstream in .git/config.
const noUpstreams = "[branch]\nautoSetupMerge = false\n"

// addGit protects what the repositories' settings lead to, and gives the command settings of its own.
func (l *layout) addGit(found findings) error {
	global := keepIndexed + noUpstreams
	tops := slices.Compact(slices.Sorted(slices.Values(append(found.repositories, l.repository.top))))
	for i, top := range tops {
		r := repositoryAt(cmp.Or(top, os.DevNull))
		if r.top == "" || !l.isWritable(r.top) && r != l.repository {
			continue
		}
		settings, err := l.gitSettings(r)
		if err != nil {
			return err
		}
		if !slices.Contains(l.guard.GitDirs, r.common) && filepath.Base(r.common) != ".git" {
			l.guard.GitDirs = append(l.guard.GitDirs, r.common)
		}
		for file := range settings.files {
			l.protect(file) // even the user's own may be a link into a project of dot-files
		}
		for _, path := range append(slices.Clone(settings.programs), r.common+"/hooks") {
			l.freeze(path)
		}
		if r == l.repository {
			global += settings.personal
			l.protectOtherCheckouts()
		}
		file := l.addGitRules(r, settings, found.hidden, "/run/git/"+strconv.Itoa(i))
		global += fmt.Sprintf("[includeIf %s]\npath = %s\n", gitQuote("gitdir:"+literal(r.own)), file)
	}
	if file := filepath.Join(l.home, ".gitconfig"); l.holder(file).Kind == jail.Scratch {
		l.mount(jail.Text, file, global)
	}
	return nil
}

// protectOtherCheckouts keeps the state of the repository's other worktrees, which git would take for deleted.
func (l *layout) protectOtherCheckouts() {
	others, _ := filepath.Glob(literal(l.repository.common) + "/worktrees/*")
	for _, other := range append(others, l.repository.common) {
		if other != l.repository.own {
			l.guard.Globs = append(l.guard.Globs, literal(other)+"/HEAD", literal(other)+"/index")
		}
	}
}

// addGitRules writes the settings by which git passes over a repository's hidden files, and gives their path.
func (l *layout) addGitRules(r repository, settings *gitSettings, hidden []string, file string) string {
	var ignored, attributes strings.Builder
	if !l.mayBePlanted(settings.ignoreFile) && !l.rules.hides(settings.ignoreFile, false) {
		own, _ := os.ReadFile(settings.ignoreFile)
		ignored.Write(own)
	}
	for _, path := range hidden {
		if rest, ok := strings.CutPrefix(path, r.top+"/"); ok {
			pattern := "/" + strings.NewReplacer("\n", "?", " ", "[[:space:]]", "\t", "?").Replace(literal(rest))
			ignored.WriteString("\n" + pattern)
			attributes.WriteString(pattern + " filter=sandbox\n")
		}
	}
	l.mount(jail.Text, file+".ignore", ignored.String())
	l.mount(jail.Text, file+".attributes", attributes.String())
	l.mount(jail.Text, file, fmt.Sprintf("[core]\nexcludesFile = %s.ignore\nattributesFile = %[1]s.attributes\n", file))
	return file
}
