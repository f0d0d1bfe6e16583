package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/catena/catena/frontends/internal/escape"
)

func TestHTML(t *testing.T) {
	aside := func(destination string) string {
		return `<span class="faint"> (</span><span class="faint">` + destination + `</span><span class="faint">)</span>`
	}
	for text, want := range map[string]string{
		"# A\n**b** `<c>`\nd":         "<h2>A</h2><p><strong>b</strong> <code>&lt;c&gt;</code><br>d</p>",
		"3. a\n   - b\n7. c":          `<ol><li value="3"><div>a</div><ul><li><div>b</div></li></ul></li><li value="7"><div>c</div></li></ol>`,
		"a|b\n-|-:\n1|2|3":            `<div class="table"><table><tr><th>a</th><th class="right">b</th></tr><tr><td>1</td><td class="right">2|3</td></tr></table></div>`,
		"```go\nif\n```":              "<p class=\"language\">go</p><pre>\n<span class=\"keyword\">if</span>\n</pre>",
		"see https://a.io/?b&c":       `<p>see <a href="https://a.io/?b&amp;c" rel="noreferrer nofollow">https://a.io/?b&amp;c</a></p>`,
		"[a](JaVa&#83;cript:b)":       `<p>a` + aside("JaVaScript:b") + `</p>`,
		"![a](//b.io/c.png)":          `<p><span class="faint">image: </span>a` + aside("//b.io/c.png") + `</p>`,
		"<img src=x onerror=alert()>": "<p>&lt;img src=x onerror=alert()&gt;</p>",
	} {
		if got := HTML(text); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestAnyTextStaysTextInAPage(t *testing.T) {
	elements := strings.Fields("html head body p div span h2 h3 h4 h5 h6 ul ol li blockquote hr br pre code table tbody tr th td a strong em del ins")
	for seed := range uint64(1500) {
		text, words := randomText(rand.New(rand.NewPCG(seed, 2)))
		root, err := html.Parse(strings.NewReader(HTML(text)))
		if err != nil {
			t.Fatal(err)
		}
		shown := ""
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				shown += n.Data
			} else if !slices.Contains(elements, n.Data) {
				t.Fatalf("%q makes a %q", text, n.Data)
			}
			for _, a := range n.Attr {
				isLink := a.Key == "href" && (strings.HasPrefix(a.Val, "http://") || strings.HasPrefix(a.Val, "mailto:"))
				if !isLink && !slices.Contains([]string{"class", "value", "rel"}, a.Key) {
					t.Fatalf("%q makes %v", text, a)
				}
			}
		}
		if strings.ContainsFunc(shown, escape.Deceptive) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(shown, word) }) {
			t.Fatalf("%q shows as %q", text, shown)
		}
	}
}
