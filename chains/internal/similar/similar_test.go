package similar

import (
	"slices"
	"testing"
)

func TestTheNearestTextIsFoundInAnyScript(t *testing.T) {
	texts := []string{
		"where is my parcel", "I want a refund", "где моя посылка", "верните деньги", "我的包裹在哪里", "我想要退款",
		"パスワードを忘れました", "ฉันต้องการเงินคืน", "배송이 늦어요", "café fermé", "great 👍👍", "मेरा पैसा वापस करो",
	}
	index := NewIndex(texts)
	for query, want := range map[string]int{
		"REFUNDS?": 1, "a refnud": 1, "ПОСЫЛКУ потеряли": 2, "请给我退款吧": 5, "包裹丢了": 4, "ﾊﾟｽﾜｰﾄﾞ変更": 6,
		"ขอเงินคืน": 7, "배송은 언제": 8, "cafe\u0301": 9, "👍": 10, "पैसा चाहिए": 11,
	} {
		if got := index.Nearest(query, 1)[0]; got != want {
			t.Errorf("%q is nearest to %q, want %q", query, texts[got], texts[want])
		}
	}
}

func TestWordsThatAllTextsShareDoNotDecide(t *testing.T) {
	const template = "Choose one of the labels billing, shipping and account for this message: "
	index := NewIndex([]string{template + "hi", template + "my card was charged twice for one order last week", template + "thanks"})
	if got := index.Nearest(template+"charged again", 1); got[0] != 1 {
		t.Errorf("got %v", got)
	}
}

func TestEqualsKeepTheirOrder(t *testing.T) {
	index := NewIndex([]string{"?", "red", "blue", "red"})
	for query, want := range map[string][]int{"red": {1, 3, 0, 2}, "": {0, 1, 2, 3}} {
		if got := index.Nearest(query, 9); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", query, got, want)
		}
	}
}
