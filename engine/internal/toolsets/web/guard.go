package web

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// A guard decides where requests may go. Its methods do no I/O.
type guard struct {
	schemes, allowed [][]string
	denied           []string
	open             bool // the host may be on this machine or a private network
	foreign          bool // the chain's word opens no such host
}

// A refusal is a failure that another attempt would only repeat.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

var errPrivate = errors.New("on this machine (loopback) or a private network, which is denied by default")

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func newGuard(limits *toolkit.Limits, foreign bool) guard {
	return guard{
		schemes: limits.Lists("_allowed_schemes"), allowed: limits.Lists("_allowed_hosts"), foreign: foreign,
		denied: limits.Union("_denied_hosts"), open: !foreign && limits.Has("_denied_hosts") && len(limits.Union("_denied_hosts")) == 0,
	}
}

type target struct{ host, port string }

func targetOf(u *url.URL) target {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return target{plainHost(u.Hostname()), cmp.Or(strings.TrimLeft(u.Port(), "0"), port)}
}

func plainHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// is matches an entry of a host list: a name, *.name, an address or a CIDR
// range, with or without a port.
func (t target) is(entry string) bool {
	if host, port, err := net.SplitHostPort(entry); err == nil {
		if port != t.port {
			return false
		}
		entry = host
	}
	entry = plainHost(entry)
	if addr, err := netip.ParseAddr(t.host); err == nil {
		if network, err := netip.ParsePrefix(entry); err == nil {
			return network.Contains(addr)
		}
		if other, err := netip.ParseAddr(entry); err == nil {
			return other == addr
		}
	}
	return entry == "*" || entry == t.host || strings.HasPrefix(entry, "*.") && strings.HasSuffix(t.host, entry[1:])
}

// checkURL judges a URL as it is written: the first, and that of each redirect.
func (g guard) checkURL(u *url.URL) error {
	if u.Scheme != "http" && u.Scheme != "https" {
		return refusef("the scheme %q is not supported; use http or https", u.Scheme)
	}
	for _, list := range g.schemes {
		if !slices.ContainsFunc(list, func(scheme string) bool { return strings.EqualFold(scheme, u.Scheme) }) {
			return refusef("the scheme %q is not in _allowed_schemes (%s)", u.Scheme, strings.Join(list, ", "))
		}
	}
	t := targetOf(u)
	// The client maps look-alike letters to ASCII, after the lists have been checked.
	if strings.ContainsFunc(t.host, func(r rune) bool { return r > '~' }) {
		return refusef("write the host %s in ASCII, in its xn-- form", t.host)
	}
	if slices.ContainsFunc(g.denied, func(entry string) bool { return t.is(entry) || t.is("*."+entry) }) {
		return refusef("the host %s is denied by _denied_hosts", t.host)
	}
	for _, list := range g.allowed {
		if !slices.ContainsFunc(list, t.is) {
			return refusef("the host %s is not in _allowed_hosts (%s)", t.host, strings.Join(list, ", "))
		}
	}
	if t.host == "metadata.google.internal" {
		return refusef("%s is a cloud metadata host, which is always denied", t.host)
	}
	if t.host == "localhost" || strings.HasSuffix(t.host, ".localhost") {
		return g.checkPrivate(t)
	}
	if addr, err := netip.ParseAddr(t.host); err == nil {
		return g.checkAddress(t, addr)
	}
	return nil
}

// checkAddress judges an address that a target's name led to.
func (g guard) checkAddress(t target, addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	if addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() || isMetadata(addr) {
		return refusef("%s is a link-local or cloud metadata address, which is always denied", addr)
	}
	local := addr.IsLoopback() || addr.IsUnspecified()
	for _, entry := range g.denied {
		if (target{addr.String(), t.port}).is(entry) || local && (target{"localhost", t.port}).is(entry) {
			return refusef("the host %s (%s) is denied by _denied_hosts", t.host, addr)
		}
	}
	if local || isPrivate(addr) {
		return g.checkPrivate(t)
	}
	return nil
}

func (g guard) checkPrivate(t target) error {
	named := func(entry string) bool { return !strings.Contains(entry, "*") && t.is(entry) }
	switch {
	case g.open:
		return nil
	case g.foreign:
		return refusef("the host %s is %w; name it in a rule of the worker's policy", t.host, errPrivate)
	case slices.ContainsFunc(slices.Concat(g.allowed...), named):
		return nil
	}
	return refusef("the host %s is %w; name it in a policy rule that allows it, or in the chain's _allowed_hosts", t.host, errPrivate)
}

// isPrivate includes the shared range that carriers and VPNs use.
func isPrivate(addr netip.Addr) bool {
	return addr.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(addr) || netip.MustParsePrefix("0.0.0.0/8").Contains(addr)
}

// isMetadata knows the services that are not link-local: those of AWS over IPv6, Alibaba and Azure.
func isMetadata(addr netip.Addr) bool {
	return slices.Contains([]string{"fd00:ec2::254", "100.100.100.200", "168.63.129.16"}, addr.String())
}
