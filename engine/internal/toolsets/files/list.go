package files

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// modelListDepth keeps a model's recursive listing to an overview, unless it asks for more.
const modelListDepth = 3

// A lister's levels are those that the call asked for, or 0 for all.
type lister struct{ levels int }

func parseList(args *toolkit.Args) job {
	path, recursive, levels := args.String("path"), args.Bool("recursive"), max(args.Int("max_depth"), 0)
	if !recursive {
		levels = 1
	}
	return job{path: path, run: lister{levels}.run}
}

func (l lister) bound(r *request) depth {
	switch {
	case l.levels > 0 && l.levels <= r.listDepth:
		return depth{levels: l.levels, chosen: true}
	case l.levels == 0 && !r.fromTask:
		return depth{levels: min(modelListDepth, r.listDepth)}
	}
	return depth{levels: r.listDepth}
}

func (l lister) run(ctx context.Context, r *request) (_ tools.Result, err error) {
	out := listing{request: r, maxLines: toolkit.Unlimited}
	scanned := 0
	out.gaps, err = r.walk(ctx, l.bound(r), func(e entry) bool {
		scanned++
		if scanned > r.listScan {
			out.full = fmt.Sprintf("%d entries (_max_list_scan)", r.listScan)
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
	if err != nil {
		return tools.Result{}, err
	}
	return out.result("No entries.", "List a subfolder, or use find_files.")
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
