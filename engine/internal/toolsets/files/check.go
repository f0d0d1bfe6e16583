package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A pathCheck is a call of check_paths. With it a chain asks the policy about
// text that came by another way than read_file, such as a diff.
type pathCheck struct {
	paths   []string
	from    string
	digests bool
}

// What a pathCheck's relative paths start from.
const (
	fromFolder     = "folder"
	fromRepository = "repository"
	fromEither     = "either"
)

// A pathKind is what check_paths finds at a path.
type pathKind string

const (
	withheldPath pathKind = "withheld"
	missingPath  pathKind = "missing"
	textPath     pathKind = "text"
	binaryPath   pathKind = "binary"
	otherPath    pathKind = "other" // a folder, a device, or what cannot be opened
)

type checkedPath struct {
	Kind   pathKind `json:"kind"`
	Path   string   `json:"path,omitempty"`
	Digest string   `json:"digest,omitempty"`
	Mode   string   `json:"mode,omitempty"`
}

func parseCheck(args *toolkit.Args) job {
	c := pathCheck{from: args.String("from"), digests: args.Bool("digests")}
	if json.Unmarshal(args.Raw("paths"), &c.paths) != nil {
		args.Failf(`argument "paths" must be an array of strings`)
	}
	switch c.from {
	case "", fromFolder, fromRepository, fromEither:
	default:
		args.Failf(`argument "from" must be %s, %s or %s`, fromFolder, fromRepository, fromEither)
	}
	return job{detail: fmt.Sprintf("%d paths", len(c.paths)), run: c.run}
}

func (c pathCheck) run(ctx context.Context, r *request) (tools.Result, error) {
	top := repositoryTop(r.dir)
	starts := []string{r.dir}
	switch c.from {
	case fromRepository:
		starts = []string{top}
	case fromEither:
		starts = []string{top, r.dir}
	}
	found := make(map[string]checkedPath, len(c.paths))
	for _, name := range c.paths {
		if err := ctx.Err(); err != nil {
			return tools.Result{}, err
		}
		best := checkedPath{Kind: missingPath}
		for _, start := range starts {
			checked := c.check(r, top, toolkit.Abs(start, name))
			if checked.Kind == withheldPath || best.Kind == missingPath {
				best = checked
			}
		}
		found[name] = best
	}
	result, err := toolkit.JSON(found)
	if len(result.Text) > r.room {
		return tools.Result{}, fmt.Errorf("the result for %d paths does not fit the limit of %d bytes; check fewer at a time", len(found), r.room)
	}
	return result, err
}

// repositoryTop returns the top of the git repository that dir lies in, or else dir.
func repositoryTop(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, gitDir)); err == nil {
			return top
		}
		if top == filepath.Dir(top) {
			return dir
		}
	}
}

// check judges a path both as it is written and as it resolves. Beyond the
// root it tells only what git would tell too: whether a file of the repository is text, its digest and its mode.
func (c pathCheck) check(r *request, top, written string) checkedPath {
	resolved, err := toolkit.Resolve("", written)
	if err != nil {
		resolved = written // it leads to no file
	}
	for _, path := range []string{written, resolved} {
		if !r.mayReveal(path) || r.deniedPart(path, false) != "" {
			return checkedPath{Kind: withheldPath}
		}
	}
	if !toolkit.Within(top, resolved) {
		return checkedPath{Kind: otherPath}
	}
	checked, err := inspect(resolved, c.digests)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return checkedPath{Kind: missingPath}
	case err != nil:
		return checkedPath{Kind: otherPath}
	}
	return checked
}

func inspect(path string, withDigest bool) (checkedPath, error) {
	const sampleBytes = 8000 // as much as git looks at
	file, _, err := openRegular(path)
	if err != nil {
		return checkedPath{}, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	sample, err := io.ReadAll(io.TeeReader(io.LimitReader(file, sampleBytes), hash))
	checked := checkedPath{Kind: kindOf(sample), Path: path}
	if err != nil || !withDigest {
		return checked, err
	}
	info, err := file.Stat()
	if err != nil {
		return checked, err
	}
	_, err = io.Copy(hash, file)
	checked.Digest, checked.Mode = hex.EncodeToString(hash.Sum(nil)), fmt.Sprintf("%04o", info.Mode().Perm())
	return checked, err
}

// kindOf does not take a few stray bytes, as git does, to make source code binary.
// A script is text whatever it carries.
func kindOf(sample []byte) pathKind {
	format := http.DetectContentType(sample)
	if strings.HasPrefix(format, "text/") || bytes.HasPrefix(sample, []byte("#!")) {
		return textPath
	}
	// Of compressed or random data, more than half is stray.
	mostlyText := strayBytes(sample)*3 <= len(sample)
	if mostlyText && (format == "application/octet-stream" || utf8.Valid(sample)) {
		return textPath
	}
	return binaryPath
}

// strayBytes counts the bytes that are not UTF-8, and the control characters other than blanks.
func strayBytes(sample []byte) (count int) {
	for _, r := range string(sample) {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}
