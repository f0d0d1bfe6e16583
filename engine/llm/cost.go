package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ErrUnpriced marks a request that was not sent, because it needs a price and its model has none.
var ErrUnpriced = errors.New("a budget in usd needs the model's price")

// A Cost is an amount of US dollars, or unknown, as the zero Cost is. Its JSON is a number, or null.
type Cost struct {
	// Nano is in billionths of a dollar, so that sums are exact in any order.
	// Of a sum that is not Known, it is the part that is.
	Nano  int64
	Known bool
}

const nanoPerUSD = 1e9

// USD gives the known cost of so many dollars.
func USD(dollars float64) Cost {
	return Cost{Nano: int64(math.Round(dollars * nanoPerUSD)), Known: true}
}

// Dollars is the amount, which is only a part unless the cost is Known.
func (c Cost) Dollars() float64 { return float64(c.Nano) / nanoPerUSD }

// String gives "$0", "$0.00042", "$1.50" or "unknown". A small amount keeps three digits, so that none looks free.
func (c Cost) String() string {
	switch {
	case !c.Known:
		return "unknown"
	case c.Nano == 0:
		return "$0"
	}
	decimals := max(2, 2-int(math.Floor(math.Log10(c.Dollars()))))
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(c.Dollars(), 'f', decimals, 64), ".")
	return fmt.Sprintf("$%s.%s%s", whole, fraction[:2], strings.TrimRight(fraction[2:], "0"))
}

// MarshalJSON implements [json.Marshaler].
func (c Cost) MarshalJSON() ([]byte, error) {
	if !c.Known {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, c.Dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cost) UnmarshalJSON(data []byte) error {
	var dollars *float64
	err := json.Unmarshal(data, &dollars)
	if dollars != nil {
		*c = USD(*dollars)
	}
	return err
}

// Usage counts the tokens of requests, by estimate where the provider does not say, and what they cost.
type Usage struct {
	Input int `json:"input"`
	// Output includes the model's thinking.
	Output int `json:"output"`
	// These are the parts of Input that came from the provider's cache, and went into it.
	CacheRead  int  `json:"cache_read,omitempty"`
	CacheWrite int  `json:"cache_write,omitempty"`
	USD        Cost `json:"usd,omitzero"`
}

// Tokens counts those that were sent and received.
func (u Usage) Tokens() int { return u.Input + u.Output }

// Cost is USD, except that no request at all is known to cost nothing.
func (u Usage) Cost() Cost {
	if u == (Usage{}) {
		return USD(0)
	}
	return u.USD
}

// Plus adds two counts. The sum's cost is unknown if that of either is.
func (u Usage) Plus(other Usage) Usage {
	if other == (Usage{}) {
		return u
	}
	return Usage{
		Input: u.Input + other.Input, Output: u.Output + other.Output,
		CacheRead: u.CacheRead + other.CacheRead, CacheWrite: u.CacheWrite + other.CacheWrite,
		USD: Cost{Nano: u.USD.Nano + other.USD.Nano, Known: u.Cost().Known && other.USD.Known},
	}
}

// Paid is all that a run has paid for the reply.
func (r Reply) Paid() Usage {
	if r.Reused {
		return Usage{}
	}
	return r.Usage.Plus(r.Discarded)
}

// A Price is in US dollars for a million tokens. Cached tokens with no price of their own cost as much as Input.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	CacheRead  *float64 `json:"cache_read,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
}

// Of gives the cost of some tokens.
func (p Price) Of(u Usage) Cost {
	orInput := func(price *float64) float64 {
		if price == nil {
			return p.Input
		}
		return *price
	}
	fresh := max(u.Input-u.CacheRead-u.CacheWrite, 0)
	millionths := float64(fresh)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*orInput(p.CacheRead) + float64(u.CacheWrite)*orInput(p.CacheWrite)
	return USD(millionths / 1e6)
}
