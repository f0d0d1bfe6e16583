package catalog

import (
	"net/url"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"github.com/catena/catena/engine/llm"
)

// A Tariff is a model's price, which may rise for the whole of a request that is long.
type Tariff struct {
	Usual llm.Price
	// Long applies to an input of more than UpTo tokens, unless UpTo is 0. It is nil if it is not known.
	UpTo int
	Long *llm.Price
}

// Of gives the cost of one request.
func (t Tariff) Of(usage llm.Usage) llm.Cost {
	switch {
	case t.UpTo == 0 || usage.Input <= t.UpTo:
		return t.Usual.Of(usage)
	case t.Long != nil:
		return t.Long.Of(usage)
	}
	return llm.Cost{}
}

// IsClosed reports whether a name is that of a model which nobody can run at home. It reads no catalogue.
func IsClosed(model string) bool { return makerOf("", parseName(model)) != "" }

// TariffOf returns a model's list price, at a host as [Window] takes it. Unlike a window,
// a price is never taken from a model's kin. A model with closed weights has its maker's
// price behind a gateway that the catalogue does not list.
func TariffOf(host, model string) (_ Tariff, found bool) {
	wanted := parseName(model)
	maker := makerOf(host, wanted)
	if maker == "" && host == "" {
		return Tariff{}, false
	}
	if sellers := sellersAt(host); len(sellers) > 0 && !slices.ContainsFunc(sellers, func(p catwalk.Provider) bool { return p.ID == maker }) {
		return resoldTariff(sellers, model)
	}
	made := madeBy(maker)
	own, found := find(keep(made, func(e entry) bool { return !e.resold }), wanted)
	// OpenAI's older releases of one name differ in price.
	if at := slices.IndexFunc(made, func(e entry) bool { return e.name.dated == wanted.dated }); at >= 0 {
		own, found = made[at], true
	}
	if !found || own.CostPer1MIn == 0 {
		return Tariff{}, false
	}
	return makersTariff(maker, own), true
}

// sellersAt lists the providers whose API is at a host.
func sellersAt(host string) (sellers []catwalk.Provider) {
	for _, p := range providers() {
		if address, err := url.Parse(p.APIEndpoint); err == nil && host != "" && address.Hostname() == host {
			sellers = append(sellers, p)
		}
	}
	return sellers
}

// resoldTariff goes by the exact name, since a suffix such as ":free" changes the price. A price
// of 0 is how the catalogue lists subscriptions, and so tells nothing. It does not have
// the tiers either, so the price holds only for an input that is below every seller's second.
func resoldTariff(sellers []catwalk.Provider, model string) (_ Tariff, found bool) {
	var listed []catwalk.Model
	for _, seller := range sellers {
		if at := slices.IndexFunc(seller.Models, func(m catwalk.Model) bool { return m.ID == model }); at >= 0 {
			listed = append(listed, seller.Models[at])
		}
	}
	if len(listed) != 1 || listed[0].CostPer1MIn == 0 { // with two, the host does not tell which plan it is
		return Tariff{}, false
	}
	upTo := 128_000
	if strings.HasPrefix(string(sellers[0].ID), "alibaba") {
		upTo = 32_000
	}
	return Tariff{Usual: priceOf(listed[0]), UpTo: upTo}, true
}

// makersTariff adds the dearer tier for long inputs, which the catalogue leaves out.
func makersTariff(maker catwalk.InferenceProvider, e entry) Tariff {
	t := Tariff{Usual: priceOf(e.Model)}
	if maker == catwalk.InferenceProviderGemini { // some entries have the price of storing in that of reading's place
		t.Usual.CacheRead = new(t.Usual.Input / 10)
	}
	isOfLine := func(word string) bool { return slices.Contains(e.name.words, word) }
	switch {
	case maker == catwalk.InferenceProviderOpenAI && e.ContextWindow > 400_000 && !strings.HasPrefix(e.name.undated, "gpt-4"):
		t.UpTo, t.Long = 272_000, scaled(t.Usual, 2, 1.5)
	case maker == catwalk.InferenceProviderGemini && isOfLine("pro"),
		maker == catwalk.InferenceProviderAnthropic && isOfLine("sonnet") && slices.Compare(e.name.version, []int{4, 6}) < 0:
		t.UpTo, t.Long = 200_000, scaled(t.Usual, 2, 1.5)
	case maker == catwalk.InferenceProviderXAI:
		t.UpTo = 200_000
	}
	return t
}

func scaled(p llm.Price, input, output float64) *llm.Price {
	times := func(price *float64) *float64 {
		if price == nil {
			return nil
		}
		return new(*price * input)
	}
	return &llm.Price{Input: p.Input * input, Output: p.Output * output, CacheRead: times(p.CacheRead), CacheWrite: times(p.CacheWrite)}
}

// priceOf tells an entry's two cached prices apart by their size, since which field holds
// which differs among providers, and among one's models. To read the cache is cheaper than
// plain input, and to write it dearer. Some entries repeat the price of output in one of the two.
func priceOf(m catwalk.Model) llm.Price {
	price := llm.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		switch {
		case cached > 0 && cached < price.Input && (price.CacheRead == nil || cached < *price.CacheRead):
			price.CacheRead = &cached
		case cached > price.Input && cached != price.Output:
			price.CacheWrite = &cached
		}
	}
	return price
}
