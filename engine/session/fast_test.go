package session_test

import (
	"os"
	"slices"
	"testing"

	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/internal/nobody"
)

// TestMain keeps tests from the providers and the Ollama of whoever runs them.
func TestMain(m *testing.M) {
	for _, name := range providers.KeyVariables() {
		_ = os.Unsetenv(name)
	}
	_ = os.Setenv("OLLAMA_HOST", "http://127.0.0.1:0")
	nobody.Become()
	os.Exit(m.Run())
}

func TestFastFollowsTheModel(t *testing.T) {
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{})
	want := func(value string, tier bool) {
		t.Helper()
		selectors := s.Selectors()
		fast := selectors[1+slices.IndexFunc(selectors, func(s session.Selector) bool { return s.ID == session.SelectShell })]
		r.say(s, "hi")
		if asked := r.taken()[0].Raw.Tier == "priority"; fast.ID != session.SelectFast || fast.Value != value || asked != tier {
			t.Errorf("%s is %s, and the tier asked for: %v; want fast %s", fast.ID, fast.Value, asked, value)
		}
	}
	r.wantError(s.Select("fast", "on"), "mock/m has no faster tier")
	want("off", false)
	r.check(s.Select("model", "mock/gpt-4.1"))
	r.check(s.Select("fast", "on"))
	r.check(s.Select("model", "mock/gpt-4o"))
	want("on", true)
	r.check(s.Select("model", "mock/m"))
	want("off", false)
	r.check(s.Select("model", "mock/gpt-4.1"))
	want("off", false)
}

func TestAProviderCanBeChosenOnceItsKeyIsSet(t *testing.T) {
	t.Setenv("GROQ_BASE_URL", "http://127.0.0.1:0")
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{})
	r.wantError(s.Select("model", "groq/m"), "GROQ_API_KEY is not set")
	t.Setenv("GROQ_API_KEY", "gsk-0123456789")
	r.check(s.Select("model", "groq/m"))
}
