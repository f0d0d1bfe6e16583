package providers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// A Backend is a configured server. An empty URL is the type's usual one.
type Backend struct {
	Name, Type, URL string
	APIKey          func() (string, error)
	KeyVariable     string // where APIKey looks first, for messages
	Headers         func() (map[string]string, error)
	HeaderNames     []string // of Headers, for messages
}

// A backend is a Backend ready for use.
type backend struct {
	*server
	name        string
	kind        kind
	endpoint    wire.Endpoint
	local       bool
	keyVariable string
	headerNames []string
	fault       error // why it cannot be used, reported only when it is
}

func (p *Pool) open(b Backend) *backend {
	k, known := kindOf(b.Type)
	opened := &backend{server: &server{}, name: b.Name, kind: k, keyVariable: b.KeyVariable, headerNames: b.HeaderNames}
	if !known {
		opened.fault = fmt.Errorf("backend %q has the type %q; the types are %s. %s", b.Name, b.Type, strings.Join(Types(), ", "), opened.redo("--type TYPE"))
		return opened
	}
	usual := k.defaultURL()
	at := cmp.Or(b.URL, usual)
	address, err := url.Parse(at)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		opened.fault = fmt.Errorf("the URL of backend %q is not of the form http://host:port. %s", b.Name, opened.redo("--type "+b.Type+" --url URL"))
		return opened
	}
	opened.server = p.server(serverKey{b.Name, b.Type, at}, k.newProtocol)
	opened.endpoint = wire.Endpoint{URL: address, Transport: p.transport, KeyHeader: k.headerFor, Usual: sameAddress(at, usual)}
	opened.local = isLocal(address.Hostname())
	opened.endpoint.APIKey = sync.OnceValues(func() (string, error) { return opened.findKey(b) })
	opened.endpoint.Header = sync.OnceValues(func() (http.Header, error) { return opened.findHeaders(b) })
	return opened
}

func sameAddress(a, b string) bool {
	bare := func(address string) string { return strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1") }
	return bare(a) == bare(b)
}

// isLocal reports whether a host is this machine or on its network.
func isLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

func (b *backend) describe(ctx context.Context, model string) (wire.Model, error) {
	if b.fault != nil {
		return wire.Model{}, b.fault
	}
	return b.models.get(ctx, model, func(ctx context.Context) (wire.Model, error) {
		described, err := b.protocol.Describe(ctx, b.endpoint, model)
		if err != nil {
			return wire.Model{}, err
		}
		return b.lookBehind(ctx, described), nil
	})
}

// backendsFor returns the backends that a provider, a name or a type, stands for.
func (r *Router) backendsFor(provider string) []*backend {
	k, isType := kindOf(provider)
	_, key := k.usualKey()
	hasKey := k.hosted() && key != ""
	for _, matches := range []func(*backend) bool{
		func(b *backend) bool { return b.name == provider },
		func(b *backend) bool { return isType && b.kind.name == provider },
		// Only a local one stands in for its sister type: another may cost money.
		func(b *backend) bool { return !hasKey && k.family != "" && b.kind.family == k.family && b.local },
	} {
		if found := slices.DeleteFunc(slices.Clone(r.backends()), func(b *backend) bool { return !matches(b) }); len(found) > 0 {
			return found
		}
	}
	if k.implicit || hasKey {
		return []*backend{r.pool.open(Backend{Name: provider, Type: provider})}
	}
	return nil
}

// CheckProvider says why a name stands for no backend, if it does not.
func (r *Router) CheckProvider(provider string) error {
	if len(r.backendsFor(provider)) == 0 {
		return r.unknownProvider(provider)
	}
	return nil
}
