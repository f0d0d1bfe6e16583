package chains

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// maskLongNumbers writes zeros over each whole number that the parser would
// refuse as too long. Positions stay the same, so [keepLiteral] finds its digits.
func maskLongNumbers(text string) string {
	tokens, _ := lexer.Lex(file.NewSource(text)) // the parser reports what is wrong
	source := []rune(text)
	for _, token := range tokens {
		if token.Kind != lexer.Number || strings.Trim(token.Value, digits+"_") != "" {
			continue
		}
		number, valid := numberAt(source, token.Location)
		if _, err := strconv.Atoi(string(number)); valid && err != nil {
			copy(source[token.From:], []rune(strings.Repeat("0", token.To-token.From)))
		}
	}
	return string(source)
}

// keepLiteral makes a literal the number that was written, where the parser did not keep that.
func keepLiteral(node *ast.Node, source []rune) {
	if number, valid := numberAt(source, (*node).Location()); valid && isLongNumber(narrow(number)) {
		ast.Patch(node, &ast.ConstantNode{Value: number})
	}
}

func numberAt(source []rune, at file.Location) (_ json.Number, valid bool) {
	text := strings.ReplaceAll(string(source[at.From:at.To]), "_", "")
	return json.Number(text), json.Valid([]byte(text)) && checkNumber(text) == nil
}
