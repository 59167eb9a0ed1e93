package docs_test

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
)

func permissions() string {
	return table("Seed authorizer", authorizer.Seed, false) + table("Shoot authorizer", authorizer.Shoot, false) +
		table("Shoot authorizer, for gardenadm", authorizer.Shoot, true)
}

func table(title string, a *authorizer.Authorizer, gardenadm bool) string {
	text := "| Resource | Always | With a path | Subresources | Only in | Selector | Special cases " +
		"|\n|---|---|---|---|---|---|---|\n"
	if gardenadm {
		text = "| Resource | Allowed |\n|---|---|\n"
	}
	for _, row := range a.Rows {
		var specials []string
		for _, special := range row.Specials {
			specials = append(specials, string(special.Description))
		}
		if gardenadm && row.Role == gardener.Gardenadm {
			text += fmt.Sprintf("| %s | %s |\n", row.Resource, strings.Join(specials, "; "))
		} else if !gardenadm && row.Role != gardener.Gardenadm {
			text += "| " + strings.Join([]string{
				subject(row), strings.Join(row.Always, ", "), strings.Join(row.Path, ", "), strings.Join(row.Subresources, ", "),
				code(row.Namespace), selector(row.Selector), strings.Join(specials, "; "),
			}, " | ") + " |\n"
		}
	}
	return "\n## " + title + "\n\n" + text
}

func subject(row authorizer.Row) string {
	only := string(row.Role)
	if row.Only != nil {
		only = cmp.Or(only, "any client") + ", " + row.Only.Description
	}
	if only == "" {
		return row.Resource.String()
	}
	return fmt.Sprintf("%s (%s)", row.Resource, only)
}

func selector(s *authorizer.Selector) string {
	switch {
	case s == nil:
		return ""
	case s.OnLabels:
		return "label " + code(s.Text())
	}
	return "field " + code(s.Text())
}

func code(text authorizer.Pattern) string {
	if text == "" {
		return ""
	}
	return "`" + string(text) + "`"
}
