package wire

// thoughtRoom is how many tokens a model may think for when it was asked not to.
const thoughtRoom = 4096

// LimitWithThought is the output limit to send to a model that thinks whatever it
// is told. With thinking off, MaxTokens was sized for the answer alone, and
// servers count thought against it. Zero is no limit.
func (r *Request) LimitWithThought() int {
	if r.Think != "off" || r.MaxTokens == 0 || r.MaxTokens >= 2*thoughtRoom {
		return r.MaxTokens
	}
	return r.MaxTokens + thoughtRoom
}
