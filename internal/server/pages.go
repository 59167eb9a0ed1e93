package server

import (
	"net/http"

	"example.com/garden-admission/internal/endpoints"
)

func debugPages(*endpoints.Set) map[string]http.Handler { return nil }
