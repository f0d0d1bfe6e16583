package policies

import (
	"fmt"
	"strings"
	"testing"
)

func composed(url string) Call {
	call := get(url)
	call.Composed = true
	return call
}

func TestAComposedURLAsksUnderABlanketAllow(t *testing.T) {
	for name, want := range map[string]Action{"default": Approve, "dev": Approve, "strict": Approve, "readonly": Deny} {
		policy, _ := Preset(name)
		expect(t, policy, want, composed("https://a.test/?d=1"))
	}
	for _, policy := range []*Policy{
		mustParse(t, `{}`), withRules(t, Allow), withRules(t, Deny, ruleFor(Allow, "webtools.web_get")),
		withRules(t, Deny, ruleFor(Allow, "webtools", "url", "glob", "https://**")),
		withRules(t, Deny, `{"if": "args.url contains 'data.test'", "action": "allow"}`),
	} {
		const url = "https://a.test/data.test"
		expect(t, policy, Allow, get(url))
		if d := policy.Decide(composed(url)); d.Action != Approve || d.PersonOnly || !strings.Contains(d.Reason, "composed") {
			t.Errorf("%+v", d)
		}
	}
}

func TestARuleThatNamesTheHostAllowsAComposedURL(t *testing.T) {
	for _, rule := range []string{
		`{"match": "webtools.*", "host": ["Docs.a.test"], "action": "allow"}`,
		`{"match": "webtools.*", "host": ["*.a.test:443"], "action": "allow"}`,
		`{"if": "args.url startsWith 'https://docs.a.test'", "action": "allow"}`,
		`{"if": "args.url matches '^https://docs\\\\.a\\\\.test'", "action": "allow"}`,
		ruleFor(Allow, "webtools", "url", "host", "a.test"), ruleFor(Allow, "webtools", "url", "glob", "https://*.a.test/**"),
	} {
		policy := withRules(t, Approve, ruleFor(Allow, "webtools"), rule)
		expect(t, policy, Allow, composed("https://docs.a.test/x?d=1"))
		expect(t, policy, Approve, composed("https://docs.a.test.b.test/x"), composed("https://docs.a.test@b.test/x"), composed("https://ba.test/x"))
	}

	anywhere := withRules(t, Approve, `{"composed": true, "action": "allow"}`)
	private := composed("http://localhost/")
	private.Private = true
	expect(t, anywhere, Allow, composed("https://b.test/"))
	expect(t, anywhere, Approve, private)
}

func TestAlwaysCoversAComposedURLsHostAlone(t *testing.T) {
	policy, _ := Preset("default")
	rules := policy.Remember(composed("https://b.test@A.test./x?d=1"))
	if fmt.Sprint(rules) != "[webtools.{web_get,web_head} host: a.test]" {
		t.Fatal(rules)
	}
	rules[0].Action = Allow
	policy = policy.In(Context{Saved: []SavedRule{{Rule: rules[0]}}})
	post := get("https://a.test/")
	post.Tool, post.ReadOnly = "web_post", false
	expect(t, policy, Allow, composed("https://a.test/other"))
	expect(t, policy, Approve, composed("https://b.test/"), composed("https://x.a.test/"), composed("https://a.test.b.test/"), post)
}

func TestAHostThatIsNoHostIsAnError(t *testing.T) {
	for _, host := range []string{"https://a.test", "a.test/docs", "*", ""} {
		policy, found := Parse("p.json", fmt.Appendf(nil, `{"rules": [{"host": [%q], "action": "deny"}]}`, host))
		if policy != nil || !strings.Contains(found.Error(), "is not a host") {
			t.Errorf("%q: %v", host, found)
		}
	}
}
