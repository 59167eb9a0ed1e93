package shadow

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/words"
)

// flag gives a command's flag once for each value that is not empty.
func flag(name string, values ...string) (text string) {
	for _, value := range values {
		if value != "" {
			text += " --" + name + "=" + words.Quote(value)
		}
	}
	return text
}

func requestFields(user, request, resource, command string, theirs answer) []any {
	fields := []any{"user", user, "request", request, "command", command}
	// The messages of Gardener's controller can quote the object.
	if !strings.HasSuffix(resource, "secrets") && resource != gardener.ShootStates.Plural {
		message, _, _ := strings.Cut(theirs.message, "disallowed issuers") // their host comes from a Secret
		fields = append(fields, "gardenerMessage", message)
	}
	return fields
}
