package expression

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// The compiler cannot be interrupted, so each of its steps is paid for beforehand. Prices are about the microseconds
// that the worst input takes; BenchmarkWorst shows how well they fit. They are estimates, and not readings of a clock,
// so that a document gets the same verdict on every machine.
const (
	documentBudget = 1_000_000

	perExpression  = 150
	perByte        = 1
	perPunctuation = 25
	perNode        = 20
	perCall        = 1 // at every node, the type checker copies what it has inferred from calls
	perTypeStep    = 1 // and prints a type at each of its levels
	perErrorByte   = 0.1

	perPatternByte  = 20     // of a regular expression
	perUnicodeClass = 500    // such as \pL
	perUnicodeRange = 20_000 // whose case is folded a character at a time
	perInstruction  = 2

	mostNodes = 20_000 // more than the budget pays for in an expression with macros
)

// budget is what a document has left to spend.
type budget float64

func (b *budget) spend(price float64) (covered bool) {
	*b -= budget(price)
	return *b >= 0
}

// charge pays for compiling an expression, or says why it must not be compiled.
func (b *budget) charge(text string) (refusal string) {
	if !b.spend(perExpression + perByte*float64(len(text)) + perPunctuation*float64(punctuation(text))) {
		return overBudget
	}
	parsed, issues := parser().Parse(text)
	if issues.Err() != nil {
		refusal = "compilation failed: " + issues.String()
		if strings.Contains(refusal, overBudget) {
			*b = -1
		}
		if !b.spend(float64(len(refusal)) * perErrorByte) {
			return overBudget
		}
		return refusal
	}
	var s shape
	ast.PostOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(s.add))
	if !b.spend(s.price()) || slices.ContainsFunc(s.patterns, func(p string) bool { return !b.chargePattern(p) }) {
		return overBudget
	}
	return ""
}

func punctuation(text string) (count int) {
	for _, c := range text {
		if strings.ContainsRune("()[]{}.,:?!=<>&|+-*/%", c) {
			count++
		}
	}
	return count
}

// parser stops expanding macros in an expression that has grown too large: optMap copies what it is called on, so
// that each call in a row doubles the expression.
var parser = sync.OnceValue(func() *cel.Env {
	env := base().StoredExpressionsEnv()
	var macros []cel.Macro
	for _, macro := range env.Macros() {
		macros = append(macros, boundedMacro{macro})
	}
	env, err := env.Extend(cel.Macros(macros...))
	utilruntime.Must(err)
	return env
})

type boundedMacro struct{ cel.Macro }

func (m boundedMacro) Expander() cel.MacroFactory {
	return func(factory cel.MacroExprFactory, target ast.Expr, arguments []ast.Expr) (ast.Expr, *common.Error) {
		if next := factory.NewIdent("").ID(); next > mostNodes { // nodes are numbered as they are made
			return nil, factory.NewError(next, overBudget)
		}
		return m.Macro.Expander()(factory, target, arguments)
	}
}

// shape bounds the types in an expression. A type gets deeper only through a list, a map or one of a few functions,
// and wider only through a map whose key may be as large as its value. That doubles it, as in map(x, {x: x}).
type shape struct {
	nodes, calls, deepening, doubling float64
	patterns                          []string
}

func (s *shape) price() float64 {
	return s.nodes * (perNode + perCall*(s.calls+s.deepening) + perTypeStep*s.deepening*s.deepening*math.Exp2(s.doubling))
}

func (s *shape) add(node ast.Expr) {
	s.nodes++
	switch node.Kind() {
	case ast.ListKind:
		if elements := node.AsList().Elements(); len(elements) == 0 || slices.ContainsFunc(elements, isComputed) {
			s.deepening++
		}
	case ast.MapKind:
		s.deepening++
		hasComputedKey := func(entry ast.EntryExpr) bool { return isComputed(entry.AsMapEntry().Key()) }
		if entries := node.AsMap().Entries(); len(entries) == 0 || slices.ContainsFunc(entries, hasComputedKey) {
			s.doubling++
		}
	case ast.CallKind:
		s.calls++
		switch call := node.AsCall(); call.FunctionName() {
		case "type", "of", "ofNonZeroValue", "none", "optional.of", "optional.none":
			s.deepening++
		case "matches", "find", "findAll":
			for _, argument := range call.Args() {
				s.addPattern(argument)
			}
		}
	}
}

func isComputed(node ast.Expr) bool { return node.Kind() != ast.LiteralKind }

func (s *shape) addPattern(node ast.Expr) {
	for node.Kind() == ast.CallKind && len(node.AsCall().Args()) == 1 { // string(b'a') is compiled as 'a' is
		node = node.AsCall().Args()[0]
	}
	switch literal := node.AsLiteral().(type) {
	case types.String:
		s.patterns = append(s.patterns, string(literal))
	case types.Bytes:
		s.patterns = append(s.patterns, string(literal))
	}
}

var unicodeRange = regexp.MustCompile(`-(\\x|[^\x00-\x7f])`)

func (b *budget) chargePattern(pattern string) (covered bool) {
	classes, ranges := strings.Count(strings.ToLower(pattern), `\p`), len(unicodeRange.FindAllStringIndex(pattern, -1))
	if !b.spend(perUnicodeClass*float64(classes) + perUnicodeRange*float64(ranges) +
		perPatternByte*float64(len(pattern))) {
		return false
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return err != nil || b.spend(perInstruction*instructions(parsed)) // the compiler will name the mistake
}

func instructions(pattern *syntax.Regexp) float64 {
	count := 1 + float64(len(pattern.Rune))
	for _, part := range pattern.Sub {
		count += instructions(part)
	}
	return count * float64(max(1, pattern.Min, pattern.Max))
}
