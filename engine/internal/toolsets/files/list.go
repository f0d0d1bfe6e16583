package files

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

const defaultListDepth = 3

type lister struct{ depth int }

func parseList(args *toolkit.Args) job {
	path, recursive, depth := args.String("path"), args.Bool("recursive"), args.Int("max_depth")
	switch {
	case !recursive:
		depth = 1
	case depth <= 0:
		depth = defaultListDepth
	}
	return job{path: path, run: lister{depth}.run}
}

func (l lister) run(ctx context.Context, r *request) (tools.Result, error) {
	out := listing{room: r.room, maxLines: toolkit.Unlimited}
	scanned := 0
	err := r.walk(ctx, min(l.depth, r.listDepth), func(e entry) bool {
		if scanned++; scanned > r.listScan {
			out.cut = true
			return false
		}
		if !e.IsDir() && !r.listsExtension(e.Name()) || !r.mayReveal(e.path) {
			return true
		}
		name := oneLine(relative(r.path, e.path))
		if e.IsDir() {
			name += "/"
		}
		return out.add(name)
	})
	return out.result(r.nothing("No entries."), "List a subfolder, or use find_files."), err
}

// nothing words an empty list of paths. A task splits a list into lines, so it gets none.
func (r *request) nothing(words string) string {
	if r.fromTask {
		return ""
	}
	return words
}

func (r *request) listsExtension(name string) bool {
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	for _, list := range r.extensions {
		if !slices.ContainsFunc(list, func(allowed string) bool { return strings.EqualFold(strings.TrimLeft(allowed, "*."), extension) }) {
			return false
		}
	}
	return true
}
