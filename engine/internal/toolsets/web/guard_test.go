package web

import (
	"net/netip"
	"net/url"
	"testing"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

func guardOf(limits ...tools.Limits) guard {
	return newGuard(toolkit.ReadLimits(tools.Call{Limits: limits}), false)
}

func TestTheGuardJudgesURLs(t *testing.T) {
	for _, c := range []struct {
		guard            guard
		allowed, refused []string
	}{
		{guardOf(), []string{"https://a.test", "http://192.0.2.1"}, []string{
			"http://10.0.0.1", "http://172.16.0.1", "http://192.168.1.1", "http://[fd12::1]", "http://100.64.0.1",
			"ftp://a.test", "http://LOCALHOST.:1", "http://a.localhost", "http://127.9.0.1", "http://[::1]", "http://0.0.0.0",
			"http://[::ffff:127.0.0.1]", "http://ⓐ.test",
		}},
		{guardOf(tools.Limits{"_denied_hosts": ""}), []string{"http://localhost"}, []string{
			"http://169.254.169.254", "http://[fe80::1%25eth0]", "http://[fd00:ec2::254]", "http://metadata.google.internal",
		}},
		{
			guardOf(tools.Limits{"_denied_hosts": "a.test, 10.0.0.0/8, localhost"}),
			[]string{"http://ba.test"}, []string{"http://A.test.", "http://b.a.test", "http://10.1.1.1", "http://127.0.0.1"},
		},
		{
			guardOf(tools.Limits{"_allowed_hosts": "localhost:81, *.a.test, 169.254.169.254, c.test"}, tools.Limits{"_allowed_hosts": "*"}),
			[]string{"http://localhost:81", "http://b.a.test"},
			[]string{"http://localhost:82", "http://ba.test", "http://c.test@d.test", "http://169.254.169.254"},
		},
		{guardOf(tools.Limits{"_allowed_hosts": "*", "_allowed_schemes": "https"}), []string{"https://a.test"}, []string{"http://a.test", "https://localhost"}},
	} {
		for i, address := range append(c.allowed, c.refused...) {
			u, err := url.Parse(address)
			if err != nil {
				t.Fatal(err)
			}
			if err := c.guard.checkURL(u); (err == nil) != (i < len(c.allowed)) {
				t.Errorf("%+v: %s gave %v", c.guard, address, err)
			}
		}
	}
}

func TestTheGuardJudgesWhereANameLeads(t *testing.T) {
	for address, allowed := range map[string]bool{"192.0.2.1": true, "127.0.0.1": false, "10.1.2.3": false, "::ffff:169.254.0.1": false, "100.100.100.200": false} {
		if err := guardOf().checkAddress(target{"a.test", "80"}, netip.MustParseAddr(address)); (err == nil) != allowed {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
