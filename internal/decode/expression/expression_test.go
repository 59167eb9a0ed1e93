package expression

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	authentication "k8s.io/apiserver/pkg/authentication/cel"

	"example.com/garden-admission/internal/decode"
)

func validator(expressions ...string) func(*Compiler) field.ErrorList {
	return func(c *Compiler) field.ErrorList { return validateWith(c, expressions...) }
}

func validateWith(c authentication.Compiler, expressions ...string) field.ErrorList {
	jwt := apiserver.JWTAuthenticator{Issuer: apiserver.Issuer{URL: "https://example.org", Audiences: []string{"a"}}}
	jwt.ClaimMappings.Username.Expression = "claims.sub"
	for i, expression := range expressions {
		jwt.ClaimMappings.Extra = append(jwt.ClaimMappings.Extra,
			apiserver.ExtraMapping{Key: fmt.Sprint("example.org/k", i), ValueExpression: expression})
	}
	_, errs := validation.CompileAndValidateJWTAuthenticator(c, jwt, nil)
	return errs
}

func copies(expression string, count int) []string {
	return strings.Split(strings.Repeat("\x00"+expression, count), "\x00")[1:]
}

var ordinary = []string{
	`claims.hd == "example.org"`,
	`claims.?email_verified.orValue(true) && claims.exp - claims.nbf <= 86400`,
	`claims.roles.split(",").filter(r, r.startsWith("k8s-")).map(r, "oidc:" + r)`,
	`dyn(claims.?groups.orValue([])).exists(g, g in ["admins", "operators"])`,
	`string(claims.repository).matches("^example/[a-z0-9-]{1,63}$")`,
	`claims.?tenant.optMap(t, string(t) + ":").orValue("") + claims.sub`,
}

func TestOrdinaryDocumentsFitTheBudget(t *testing.T) {
	var of64Issuers []string
	for range 64 {
		of64Issuers = append(of64Issuers, ordinary...)
	}
	for name, expressions := range map[string][]string{
		"64 issuers":        of64Issuers,
		"2,000 short rules": copies(ordinary[0], 2000),
		"200 comparisons":   {strings.Repeat(`claims.sub == "someone" || `, 200) + "false"},
		"2,000 names":       {"claims.sub in [" + strings.Repeat(`"someone@example.org", `, 2000) + "]"},
		"a table of 200":    {"{" + strings.Repeat(`"team": ["a", "b"], `, 200) + "}[claims.team]"},
	} {
		if err := Validate(t.Context(), validator(expressions...)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMistakesReadAsKubernetesWordsThem(t *testing.T) {
	for _, expression := range []string{"claims.", "nobody.x", "1 + ''", "'a'.matches('(')", "has(1)", "claims.`a-b`"} {
		got, want := Validate(t.Context(), validator(expression)), validateWith(forAuthentication(), expression).ToAggregate()
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestCompilingEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Validate(ctx, func(c *Compiler) field.ErrorList {
		cancel()
		errs := validateWith(c, ordinary...)
		if c.budget != documentBudget {
			t.Error("something was compiled")
		}
		return errs
	})
	if !errors.Is(err, decode.ErrBusy) {
		t.Errorf("got %v", err)
	}
}

var times = strings.Repeat

// costly makes, for each known way, an expression that costs more as n grows.
var costly = map[string]func(n int) string{
	"doubling types":  func(n int) string { return "[1]" + times(".map(x,{x:x})", n) },
	"doubling macros": func(n int) string { return "claims.?a" + times(".optMap(x,x)", n) },
	"inferred types": func(n int) (text string) {
		for i := range n {
			text = fmt.Sprintf("[].all(v%d,%s v%[1]d=={v%[3]d:v%[3]d})", i, text, i+1) + "&&"
		}
		return fmt.Sprintf("[].all(v%d,%strue)", n, text)
	},
	"deep types":      func(n int) string { return times("[", n) + "claims" + times("]", n) },
	"deep types used": func(n int) string { return "[[[[[[[[claims]]]]]]]].all(x,[" + times("x+x==x,", n) + "]==[])" },
	"deep optionals":  func(n int) string { return times("optional.of(", n) + "1" + times(")", n) },
	"type variables":  func(n int) string { return "[" + times("claims[claims]+claims[claims],", n) + "]" },
	"sums":            func(n int) string { return "[" + times("dyn(1)"+times("+dyn(1)", 9)+",", n) + "]" },
	"comparisons":     func(n int) string { return times("claims.a<claims.b||", n) + "true" },
	"equalities":      func(n int) string { return times("1==1||", n) + "true" },
	"literals":        func(n int) string { return "[" + times("1,", n) + "]" },
	"fields":          func(n int) string { return "[" + times("claims"+times(".a", 200)+",", n) + "]" },
	"brackets":        func(n int) string { return "[" + times(times("(", 100)+"1"+times(")", 100)+",", n) + "]" },
	"signs":           func(n int) string { return times("-", n) + "1" },
	"conditions":      func(n int) string { return "[" + times(times("true?1:", 100)+"1,", n) + "]" },
	"unknown names":   func(n int) string { return "[" + times("a,", n) + "]" },
	"many lines":      func(n int) string { return times("\n", 2*n) + "[" + times("a,", n) + "]" },
	"syntax errors":   func(n int) string { return times("a.b{c:(d e ", n) },
	"stray tokens":    func(n int) string { return times("a # ", n) },
	"long text":       func(n int) string { return "'" + times("x", n) + "'" },
	"repeats":         func(n int) string { return "''.matches(string(b'" + times(".{1000}", n) + "'))" },
	"optional parts":  func(n int) string { return "''.matches('^" + times("(a?)(b*)", n) + "$')" },
	"classes":         func(n int) string { return "''.matches(r'(?i)[" + times(`\pL\p{Ll}`, n) + "]')" },
	"folded ranges":   func(n int) string { return "''.matches(r'(?i)" + times(`[B-\x{1e942}]`, n) + "')" },
}

func isOverBudget(err error) bool { return err != nil && strings.Contains(err.Error(), overBudget) }

func TestCostlyExpressionsAreRefusedWithTheLimit(t *testing.T) {
	for name, expression := range map[string]string{
		"doubling types": costly["doubling types"](17), "doubling macros": costly["doubling macros"](40),
		"inferred types": costly["inferred types"](20), "deep types": costly["deep types"](200),
		"type variables": costly["type variables"](1000), "repeats": costly["repeats"](3000),
		"folded ranges": costly["folded ranges"](1000), "signs": costly["signs"](90_000),
	} {
		if err := Validate(t.Context(), validator(expression, "true")); !isOverBudget(err) ||
			strings.Count(err.Error(), "valueExpression") != 1 {
			t.Errorf("%s: got %.300v", name, err)
		}
	}
	if err := Validate(t.Context(), validator(copies("true", 20_000)...)); !isOverBudget(err) {
		t.Errorf("20,000 expressions: got %.300v", err)
	}
}

// BenchmarkWorst spends the whole budget in each way: on the largest expression that fits, and on many small ones.
func BenchmarkWorst(b *testing.B) {
	for name, grow := range costly {
		fits := func(n int) bool { left := budget(documentBudget - 1000); return left.charge(grow(n)) != overBudget }
		largest := 1
		for largest < 1<<16 && fits(2*largest) {
			largest *= 2
		}
		largest += sort.Search(min(largest, 16), func(i int) bool { return !fits(largest + (i+1)*max(1, largest/16)) }) *
			max(1, largest/16)
		for _, n := range []int{largest, max(1, largest/16)} {
			validate := validator(copies(grow(n), min(5000, decode.LargestDocument/len(grow(n))))...)
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_ = Validate(b.Context(), validate)
				}
			})
		}
	}
}
