package policies

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// NamesHost reports whether a rule allows a web call by the name of its host,
// which lets that name lead to a private address.
func (p *Policy) NamesHost(call Call) bool {
	s := callSubject(p.anchored(call))
	return p.lifting(s, privateAddress(s).mark) != nil && all(p.bounds, func(bound *Policy) bool { return bound.outerRoot != "" || bound.NamesHost(call) })
}

// webHazard says why the floor asks about a web call, if it does.
func webHazard(s *subject) hazard {
	switch {
	case s.call.Private:
		return privateAddress(s)
	case s.call.Composed:
		reason := "A model composed this URL, so it may carry data out, and no rule names its host."
		return hazard{mark{text: s.host(), isHost: true, anyDomain: true}, floor(Approve, reason)}
	}
	return hazard{}
}

func privateAddress(s *subject) hazard {
	decision := floor(Approve, "The address is on this machine or a private network.")
	decision.PersonOnly = true
	return hazard{mark{text: s.host(), isHost: true}, decision}
}

func (s *subject) host() string { return hostOf(text(s.args["url"])) }

func hostOf(address string) string {
	host, _ := serverOf(address)
	return host
}

func serverOf(address string) (host, port string) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return "", ""
	}
	if port = "80"; u.Scheme == "https" {
		port = "443"
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), cmp.Or(strings.TrimLeft(u.Port(), "0"), port)
}

// namedAsHost looks for the whole host among the names in a glob or a
// condition: "example.com" holds the letters of "ample.com", and does not name it.
func (m mark) namedAsHost(pattern string) bool {
	if strings.Contains(m.text, ":") {
		return strings.Contains(pattern, "["+m.text+"]")
	}
	names := strings.FieldsFunc(pattern, func(r rune) bool { return !isHostLetter(r) })
	return slices.ContainsFunc(names, func(name string) bool {
		isDomain := strings.HasPrefix(name, ".") && strings.Contains(strings.Trim(name, "."), ".")
		return m.text != "" && strings.Trim(name, ".") == m.text || m.anyDomain && isDomain && strings.HasSuffix(m.text, name)
	})
}

func isHostLetter(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '_' || r == '.'
}

// A hostPattern is an entry of a rule's "host", or of Contenox's list of hosts.
type hostPattern struct {
	name, port       string // "" is any port
	self, subdomains bool
}

func newHostPattern(text string) (hostPattern, error) {
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name = text
	}
	name, subdomains := strings.CutPrefix(strings.ToLower(name), "*.")
	p := hostPattern{name: strings.Trim(name, "[]."), port: port, self: !subdomains, subdomains: subdomains}
	_, err = netip.ParseAddr(p.name)
	isName := p.name != "" && !strings.ContainsFunc(p.name, func(r rune) bool { return !isHostLetter(r) })
	if err != nil && !isName || strings.Trim(port, "0123456789") != "" {
		return p, fmt.Errorf("%q is not a host", text)
	}
	return p, nil
}

func (p hostPattern) matches(host, port string) bool {
	if host == "" || p.port != "" && p.port != port {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		own, _ := netip.ParseAddr(p.name) // a name gives the zero address, which equals no other
		return address.Unmap() == own.Unmap()
	}
	return p.self && host == p.name || p.subdomains && strings.HasSuffix(host, "."+p.name)
}

// A hostTest holds if an argument is a URL on one of its hosts.
type hostTest struct {
	key   string
	hosts []hostPattern
}

func contenoxHostTest(file conditionFile) hostTest {
	t := hostTest{key: file.Key}
	for _, entry := range commaList(strings.ToLower(file.Value)) {
		t.hosts = append(t.hosts, hostPattern{name: strings.Trim(entry, "[]."), self: true, subdomains: true})
	}
	return t
}

func (t hostTest) holds(s *subject, _ bool) answer {
	for _, address := range s.texts(t.key) {
		host, port := serverOf(address)
		if slices.ContainsFunc(t.hosts, func(p hostPattern) bool { return p.matches(host, port) }) {
			s.named = s.named || s.mark.isHost && t.key == "url"
			return yes
		}
	}
	return no
}

// composedTest holds for a URL that a model composed. A rule that allows by it has all public hosts in mind.
type composedTest struct{}

func (composedTest) holds(s *subject, _ bool) answer {
	s.named = s.named || s.mark.anyDomain
	return answerOf(s.call.Composed)
}

// hostRule is what "always" saves for a composed URL. On a private host each port is another program.
func hostRule(s *subject) Rule {
	host, port := serverOf(text(s.args["url"]))
	if s.call.Private {
		host = net.JoinHostPort(host, port)
	}
	return Rule{Match: schemas.WebToolset + ".{web_get,web_head}", Host: []string{host}}
}
