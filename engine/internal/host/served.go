package host

import (
	"context"

	"github.com/catena/catena/engine/tools"
)

// reaching returns the toolbox for one call: for a server's toolset, one that has that server's tools.
func (t *Toolbox) reaching(ctx context.Context, call tools.Call) *Toolbox {
	if t.Served == nil {
		return t
	}
	served, err := t.Served(ctx, call.Toolset)
	if served == nil && err == nil {
		return t
	}
	reaching := *t
	reaching.Catalog = NewCatalog(served)
	reaching.unavailable = err
	return &reaching
}
