package server

import (
	"net/http"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/explorer"
)

func debugPages(set *endpoints.Set) map[string]http.Handler {
	return explorer.Pages(set, set.Config.Server.Webhooks.BindAddress)
}
