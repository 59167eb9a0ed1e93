package docs_test

import (
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/isolation"
)

func policy() string {
	text := "\nIn every create and update, the object " + says(isolation.Everywhere) + ".\n" +
		policyTable(isolation.Table) +
		"\ngardenadm stores a self-hosted Shoot as its owner wrote it, and may write only these:\n" +
		policyTable(isolation.GardenadmTable) +
		"\nA bootstrapper's CertificateSigningRequest " + says(isolation.Bootstrappers.Create) + ".\n\n" +
		"These writes gain a client nothing, and are not sent to the policy:\n\n"
	for _, row := range isolation.Table {
		if row.Routine != nil {
			text += "- " + row.Routine.Says + "\n"
		}
	}
	return text
}

// policyTable gives resources with the same checks one line.
func policyTable(rows []isolation.Row) string {
	var lines []string
	subjects := map[string][]string{}
	for _, row := range rows {
		subject := strings.TrimSuffix(row.Resource.Plural+"/"+row.Subresource, "/")
		if row.Named != nil {
			subject += " (" + row.Named.Says + ")"
		}
		update := says(row.Update)
		if len(row.Update) > 1 && update == says(row.Create) {
			update = "the same"
		}
		line := says(row.Create) + " | " + update + " | " + says(row.Delete)
		if subjects[line] == nil {
			lines = append(lines, line)
		}
		subjects[line] = append(subjects[line], subject)
	}
	text := "\n| Resource | Create | Update | Delete |\n|---|---|---|---|\n"
	for _, line := range lines {
		text += fmt.Sprintf("| %s | %s |\n", strings.Join(subjects[line], ", "), line)
	}
	return text
}

func says(checks []isolation.Check) string {
	var each []string
	for _, check := range checks {
		each = append(each, check.Says)
	}
	return strings.Join(slices.Compact(each), "; ")
}
