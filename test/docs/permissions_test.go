package docs_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
)

func permissions() string {
	return table("Seed authorizer", authorizer.Seed, false) + table("Shoot authorizer", authorizer.Shoot, false) +
		table("Shoot authorizer, for gardenadm", authorizer.Shoot, true)
}

// table gives resources with the same permissions one line.
func table(title string, a *authorizer.Authorizer, gardenadm bool) string {
	text := "| Resource | Always | With a path | Subresources, limits and special cases |\n|---|---|---|---|\n"
	if gardenadm {
		text = "| Resource | Allowed |\n|---|---|\n"
	}
	var lines []string
	subjects := map[string][]string{}
	for _, row := range a.Rows {
		if gardenadm != (row.Role == gardener.Gardenadm) {
			continue
		}
		line := notes(row)
		if !gardenadm {
			line = strings.Join(row.Always, ", ") + " | " + strings.Join(row.Path, ", ") + " | " + line
		}
		if line = shorthand.Replace(line); subjects[line] == nil {
			lines = append(lines, line)
		}
		subjects[line] = append(subjects[line], subject(row))
	}
	for _, line := range lines {
		text += fmt.Sprintf("| %s | %s |\n", strings.Join(slices.Compact(subjects[line]), ", "), line)
	}
	return "\n## " + title + "\n\n" + text
}

var shorthand = strings.NewReplacer("get, list, watch", "read", "update, patch", "write")

func notes(row authorizer.Row) string {
	var each []string
	if row.Subresources != nil {
		each = append(each, "`/"+strings.Join(row.Subresources, "`, `/")+"`")
	}
	if row.Namespace != "" {
		each = append(each, "only in "+code(row.Namespace))
	}
	if row.Selector != nil {
		each = append(each, selector(row.Selector))
	}
	for _, special := range row.Specials {
		each = append(each, string(special.Description))
	}
	return strings.Join(each, "; ")
}

func subject(row authorizer.Row) string {
	only := strings.TrimPrefix(string(row.Role), string(gardener.Gardenadm))
	if row.Only != nil {
		only = cmp.Or(only, "any client") + ", " + row.Only.Description
	}
	if only == "" {
		return row.Resource.Plural
	}
	return fmt.Sprintf("%s (%s)", row.Resource.Plural, only)
}

func selector(s *authorizer.Selector) string {
	if s.OnLabels {
		return "label selector " + code(s.Text())
	}
	return "field selector " + code(s.Text())
}

func code(text authorizer.Pattern) string { return "`" + string(text) + "`" }
