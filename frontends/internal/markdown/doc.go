// Package markdown shows a model's Markdown, as rows of a terminal or as HTML.
//
// It reads GitHub's dialect with goldmark, and departs from it wherever a reader
// would lose something that the model wrote: HTML and link definitions stay as they
// were typed, a link shows its destination, a list keeps its numbers, a row keeps its
// excess cells, and a line break stays one. No text can act on a terminal or a page.
//
// Work grows no faster than the text. Neither goldmark's inline parsers nor chroma's
// lexers promise that, so both are given pieces of a bounded size.
package markdown
