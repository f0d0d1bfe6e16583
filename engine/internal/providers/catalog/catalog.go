// Package catalog says what is publicly known of hosted models, from the catalogue
// that charm.land/catwalk keeps up and embeds. It is for models that neither their
// server nor their user describes.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// DeepSeekHost is where DeepSeek serves its own models.
const DeepSeekHost = "api.deepseek.com"

// providers decodes the whole catalogue, which takes longer than the rest of a turn.
var providers = sync.OnceValue(embedded.GetAll)

// Window returns how many tokens a model's input may take, or 0 if that is not known.
// The host is that of the model's server, and empty for one on this machine or its network.
func Window(host, model string) int {
	wanted := parseName(model)
	maker := makerOf(host, wanted)
	if maker == "" && host == "" {
		return 0
	}
	made := madeBy(maker)
	for _, list := range [][]entry{servedAt(host), made} {
		if found, ok := find(list, wanted); ok {
			return found.inputWindow()
		}
	}
	return windowOfKin(made, wanted)
}

// makerOf names the provider whose word on a model holds at a host, if any. A model
// with closed weights is the same behind every gateway. One with open weights has
// whatever window its server was started with.
func makerOf(host string, n name) catwalk.InferenceProvider {
	switch n.family() {
	case "gpt", "o", "codex":
		if slices.Contains(n.words, "oss") || len(n.version) == 0 && !strings.HasSuffix(n.dated, "-latest") {
			return ""
		}
		return catwalk.InferenceProviderOpenAI
	case "claude":
		return catwalk.InferenceProviderAnthropic
	case "gemini":
		return catwalk.InferenceProviderGemini
	case "grok":
		return catwalk.InferenceProviderXAI
	case "deepseek":
		if host == DeepSeekHost {
			return catwalk.InferenceProviderDeepSeek
		}
	}
	return ""
}

// An entry is a model in one provider's list.
type entry struct {
	catwalk.Model
	name   name
	resold bool // it is the maker's, but taken from a gateway's list
}

// inputWindow leaves out the part of their windows that GPT-5 and later keep for the reply.
func (e entry) inputWindow() int {
	const keptForReply, leastWithReserve = 128_000, 400_000
	window := int(e.ContextWindow)
	if e.name.family() == "gpt" && window >= leastWithReserve && !strings.HasPrefix(e.name.undated, "gpt-4") {
		return window - keptForReply
	}
	return window
}

// servedAt lists the models of the providers whose API is at a host.
func servedAt(host string) []entry {
	var list []entry
	for _, p := range sellersAt(host) {
		for _, m := range p.Models {
			list = append(list, entry{Model: m, name: parseName(m.ID)})
		}
	}
	return list
}

// madeBy lists a maker's models. The catalogue leaves OpenAI's older models and
// those of ChatGPT out of its list, so OpenRouter's entries for them follow.
func madeBy(maker catwalk.InferenceProvider) []entry {
	var own, resold []entry
	for _, p := range providers() {
		for _, m := range p.Models {
			switch {
			case p.ID == maker:
				own = append(own, entry{Model: m, name: parseName(m.ID)})
			case p.ID == catwalk.InferenceProviderOpenRouter && maker == catwalk.InferenceProviderOpenAI && strings.HasPrefix(m.ID, "openai/"):
				resold = append(resold, entry{Model: m, name: parseName(m.ID), resold: true})
			}
		}
	}
	return append(own, resold...)
}

// find returns the entry of a model, or else that of another date's release of it.
func find(list []entry, wanted name) (entry, bool) {
	at := slices.IndexFunc(list, func(e entry) bool { return e.name.dated == wanted.dated })
	if at < 0 {
		at = slices.IndexFunc(list, func(e entry) bool { return e.name.undated == wanted.undated })
	}
	if at < 0 {
		return entry{}, false
	}
	return list[at], true
}

// windowOfKin serves a model that its maker's list lacks, as it lacks all that came
// out after this build. Windows seldom shrink, so the model gets that of the latest
// version before it: of its own line, such as Sonnet, if that is known. With no
// such version it gets the smallest window that its maker offers.
func windowOfKin(made []entry, wanted name) int {
	own := keep(made, func(e entry) bool { return !e.resold })
	kin := keep(made, func(e entry) bool { return slices.Equal(e.name.words, wanted.words) })
	if len(kin) == 0 {
		kin = keep(own, func(e entry) bool { return e.name.family() == wanted.family() })
	}
	earlier := keep(kin, func(e entry) bool {
		return len(e.name.version) > 0 && slices.Compare(e.name.version, wanted.version) <= 0
	})
	if len(earlier) == 0 {
		return smallestWindow(own)
	}
	latest := slices.MaxFunc(earlier, func(a, b entry) int { return slices.Compare(a.name.version, b.name.version) })
	return smallestWindow(keep(earlier, func(e entry) bool { return slices.Equal(e.name.version, latest.name.version) }))
}

func smallestWindow(list []entry) int {
	if len(list) == 0 {
		return 0
	}
	return slices.MinFunc(list, func(a, b entry) int { return cmp.Compare(a.inputWindow(), b.inputWindow()) }).inputWindow()
}

func keep(list []entry, wanted func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(list), func(e entry) bool { return !wanted(e) })
}
