package providers

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const noModelFix = "Run `catena setup` to choose one, or do it by hand:\n" +
	"For a local model, start Ollama (`ollama serve`) and run `catena model pull qwen3:8b`.\n" +
	"For another server, run `catena backend add NAME --type openai --url URL --api-key-env VARIABLE`,\n" +
	"then `catena config set default-model NAME/MODEL`."

func overflowFix(model string) string {
	return "Start a new session, set \"shift\": true in the task, or raise the limit: " +
		"the chain's token_limit, or `catena model set-context " + model + " --context SIZE`."
}

// A failure is a server's error, told with the command that fixes it.
type failure struct {
	at    target // with no model for a failure of the backend as a whole
	cause *wire.Error
}

func (f *failure) Error() string {
	who := strings.TrimSuffix(f.at.String(), "/")
	switch f.cause.Kind {
	case wire.Unreachable:
		who = fmt.Sprintf("cannot reach %s at %s", f.at.name, f.at.address())
	case wire.Overflow:
		who = fmt.Sprintf("%v: %s", llm.ErrOverflow, who)
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", who, f.cause, f.fix()))
}

func (f *failure) Is(other error) bool {
	return other == llm.ErrOverflow && f.cause.Kind == wire.Overflow || other == llm.ErrNoAccess && lasts(f.cause)
}

// lasts reports whether every further request to the model would fail alike.
func lasts(cause *wire.Error) bool {
	return cause.Kind == wire.Unauthorized || cause.Kind == wire.Quota || cause.Kind == wire.NotFound || cause.RetryAfter > longestWait
}

// noAccess makes an error an [llm.ErrNoAccess], and keeps its words.
type noAccess struct{ error }

func (e noAccess) Unwrap() error { return e.error }

func (e noAccess) Is(other error) bool { return other == llm.ErrNoAccess }

func (f *failure) fix() string {
	at, onOllama := f.at, f.at.kind.name == ollamaType
	const another = "`catena model list` shows the models, and `catena config set default-model NAME` chooses one."
	if f.outOfMemory() {
		return memoryFix(at.model)
	}
	switch f.cause.Kind {
	case wire.Unreachable:
		if onOllama {
			return fmt.Sprintf("Start it with `ollama serve`, or give its address: `catena backend add %s --replace --type ollama --url URL`.", at.name)
		}
		if !at.local {
			return "Check the network, or correct the address. " + at.redo("--type "+at.kind.name+" --url URL")
		}
		return fmt.Sprintf("Start the server, or correct its address. %s", at.redo("--type "+at.kind.name+" --url URL"))
	case wire.Unauthorized:
		if lacksWorkspace(f.cause) {
			return at.workspaceFix()
		}
		return at.keyFix()
	case wire.NotFound:
		if onOllama && at.model != "" {
			return fmt.Sprintf("Install it with `catena model pull %s`. %s", at, another)
		}
		if at.endpoint.Usual && at.model != "" {
			return another
		}
		return fmt.Sprintf("%s `catena backend show %s` shows the URL.", another, at.name)
	case wire.Overflow:
		return overflowFix(at.model)
	case wire.Quota:
		return "Add credit with the provider, or use another model. " + another
	}
	if wait := f.cause.RetryAfter; wait > 0 {
		return fmt.Sprintf("Try again in %v, at %s, or use another model with -m.", wait.Round(time.Second), time.Now().Add(wait).Format("15:04 MST"))
	}
	if f.cause.Kind == wire.RateLimited || f.cause.Kind == wire.Transient && at.endpoint.Usual && at.kind.hosted() {
		return "Try again shortly, or use another model with -m."
	}
	if f.cause.Kind == wire.Transient {
		return fmt.Sprintf("Check that the server is well, or restart it. `catena backend show %s` shows its URL.", at.name)
	}
	return ""
}

// isMissing reports whether the next candidate is worth a try.
func isMissing(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && (f.cause.Kind == wire.NotFound || f.cause.Kind == wire.Unreachable)
}

// address is the URL without the parts that may hold a secret.
func (b *backend) address() string {
	u := b.endpoint.URL
	return u.Scheme + "://" + u.Host + u.Path
}

func (b *backend) redo(flags string) string {
	return fmt.Sprintf("Run `catena backend add %s --replace %s%s`.", b.name, flags, b.headerFlags(flags))
}

func (r *Router) unknownProvider(provider string) error {
	if k, _ := kindOf(provider); k.hosted() {
		return fmt.Errorf("%s: %w.\nSet it where Catena starts, or store the key: `catena backend add %[1]s --api-key -`", provider, k.noKey())
	}
	kind := provider
	if _, known := kindOf(provider); !known {
		kind = openaiType
	}
	return fmt.Errorf("no backend has the name or type %q.\n`catena backend list` shows them. Add it with `catena backend add %s --type %s --url URL --api-key-env VARIABLE`",
		provider, provider, kind)
}
