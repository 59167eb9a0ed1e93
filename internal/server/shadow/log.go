package shadow

import (
	"regexp"
	"strings"

	"example.com/garden-admission/internal/gardener"
)

var plainWord = regexp.MustCompile(`^[\w=:,./@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// withFlags takes pairs of a name and a value, and leaves out those without a value.
func withFlags(command []string, pairs ...string) []string {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			command = append(command, "--"+pairs[i]+"="+pairs[i+1])
		}
	}
	return command
}

func withUser(command []string, user string, groups []string) []string {
	command = withFlags(command, "as", user)
	for _, group := range groups {
		command = withFlags(command, "as-group", group)
	}
	return command
}

func requestFields(user, request, resource string, command []string, theirs answer) []any {
	for i, word := range command {
		command[i] = shellWord(word)
	}
	fields := []any{"user", user, "request", request, "command", strings.Join(command, " ")}
	// The messages of Gardener's controller can quote the object.
	if !strings.HasSuffix(resource, "secrets") && resource != gardener.ShootStates.Plural {
		message, _, _ := strings.Cut(theirs.message, "disallowed issuers") // their host comes from a Secret
		fields = append(fields, "gardenerMessage", message)
	}
	return fields
}
