package temporal

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/catena/catena/engine"
)

// A keptBatch is what a second try may use of a map that ran in pages. A page
// drops the effects of an item that has succeeded, so such an item is used whole.
type keptBatch struct {
	Items []keptItem      `json:"items"`
	Spent engine.Spending `json:"spent,omitzero"`
}

// A keptItem has an Output if it succeeded with all its own lanes, and else may have a Stock.
type keptItem struct {
	// Key is the digest of the item and of all else that the map's body can read.
	Key    string          `json:"key,omitempty"`
	Index  int             `json:"index"`
	Output json.RawMessage `json:"output,omitempty"`
	Stock  stock           `json:"stock,omitzero"`
	Acted  bool            `json:"acted,omitempty"`
}

// A pagedMap is a batch as the current pass over the run met it.
type pagedMap struct {
	at           engine.Address
	number       int
	pageSize     int
	items        []any
	surroundings string
	readsIndex   bool
	// inherited holds what the earlier try left for each item, unless this is the first.
	inherited []keptItem
}

// pagedMap notes a batch for the run's end, and in a second try hands it what the first had done and spent.
func (x *execution) pagedMap(b *engine.Batch, number, pageSize int, items []any) *pagedMap {
	surroundings, readsIndex := b.Surroundings()
	m := &pagedMap{at: b.At(), number: number, pageSize: pageSize, items: items, surroundings: digest(surroundings), readsIndex: readsIndex}
	x.paged[m.at] = m
	if earlier, found := x.Earlier.Batches[m.at]; found {
		m.inherit(earlier)
		_ = b.Count(engine.Account{Spending: engine.Spending{Calls: earlier.Spent.Calls}}) // only failures can be too many
	}
	return m
}

func (m *pagedMap) keyOf(index int) string {
	if m.readsIndex {
		return digest(m.surroundings, engine.Value{Data: m.items[index]}, strconv.Itoa(index))
	}
	return digest(m.surroundings, engine.Value{Data: m.items[index]})
}

// inherit pairs the items with the earlier try's. An earlier map's new results
// may have moved them, so they are paired by content, equal ones in their order.
func (m *pagedMap) inherit(earlier keptBatch) {
	byKey := map[string][]keptItem{}
	for _, item := range earlier.Items {
		byKey[item.Key] = append(byKey[item.Key], item)
	}
	m.inherited = make([]keptItem, len(m.items))
	var unpaired []int
	for i := range m.items {
		key := m.keyOf(i)
		if len(byKey[key]) == 0 {
			unpaired = append(unpaired, i)
			continue
		}
		item := byKey[key][0]
		byKey[key] = byKey[key][1:]
		m.inherited[i] = keptItem{Index: i, Output: item.Output, Acted: item.Acted, Stock: item.Stock.movedTo(m.at.Item(item.Index), m.at.Item(i))}
	}
	// An item that acted and has no like now may be any of those that seem new.
	doubt := false
	for _, left := range byKey {
		doubt = doubt || slices.ContainsFunc(left, func(item keptItem) bool { return item.Acted })
	}
	for _, i := range unpaired {
		m.inherited[i] = keptItem{Index: i, Acted: doubt, Stock: stock{Doubt: doubt}}
	}
}

// share gives a page its part of what was inherited.
func (m *pagedMap) share(first, end int) []keptItem {
	if m.inherited == nil {
		return nil
	}
	return m.inherited[first:end]
}

// salvageItems gives what a second try may use of the batch, from the results of its pages.
func (x *execution) salvageItems(m *pagedMap) keptBatch {
	kept := keptBatch{Items: make([]keptItem, len(m.items)), Spent: x.Earlier.Batches[m.at].Spent}
	copy(kept.Items, m.inherited)
	for page := range divideUp(len(m.items), m.pageSize) {
		id := pageID(x.Run, m.number, page)
		result, ended := recalled[pageResult](x.Record, key(pageFact, id))
		if !ended {
			result, _ = recalled[pageResult](x.Record, key(stoppedPageFact, id))
		}
		kept.Spent = engine.Account{Spending: kept.Spent}.Plus(result.Spent).Spending
		first := page * m.pageSize
		for i, output := range result.Outputs {
			kept.Items[first+i] = keptItem{Output: output}
		}
		for _, item := range result.Kept {
			kept.Items[item.Index] = item
		}
		for _, index := range result.Acted {
			kept.Items[index].Acted = true
		}
	}
	for i := range kept.Items {
		kept.Items[i].Index, kept.Items[i].Key = i, m.keyOf(i)
	}
	return kept
}

// keep adds to a page's result what a second try needs beyond its outputs.
func (p *page) keep(x *execution, result *pageResult) {
	for i, it := range p.Items {
		kept := keptItem{Index: p.First + i, Stock: it.Stock}
		switch {
		case it.Record != nil: // it was stopped, or its failure stopped the page
			kept.Stock, it.Acted = x.salvage(it.Record), it.Record.Acted
			result.Kept = append(result.Kept, kept)
		case it.hasFailures():
			result.Kept = append(result.Kept, kept)
		case result.Outputs == nil:
			kept.Output = it.Output
			result.Kept = append(result.Kept, kept)
		}
		if it.Acted {
			result.Acted = append(result.Acted, kept.Index)
		}
	}
}

func (it *item) hasFailures() bool { return it.Spent.Failed > 0 || len(it.Spent.Inner) > 0 }

// newItem starts the page's next item from what it inherits.
func (p *page) newItem() *item {
	it := &item{Record: newRecord()}
	if p.Inherited == nil {
		return it
	}
	inherited := p.Inherited[len(p.Items)]
	if inherited.Output != nil {
		p.Reused.Items++
		return &item{Output: inherited.Output, Acted: inherited.Acted}
	}
	it.Record.Earlier, it.Record.Acted = inherited.Stock, inherited.Acted
	return it
}
