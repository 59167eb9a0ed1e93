package apiserver

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTokenIsKeptOnlyWhileANewOneWouldGainNothing(t *testing.T) {
	token := func(age, lifetime time.Duration, replacements ...string) string {
		issued, replace := start.Add(-age), strings.NewReplacer(replacements...).Replace
		payload := fmt.Sprintf(
			`{"iss": "issuer", "aud": ["audience"], "kubernetes.io": {"serviceaccount": {"uid": "account"}}, `+
				`"iat": %d, "exp": %d, "jti": "%d"}`,
			issued.Unix(), issued.Add(lifetime).Unix(), age)
		return replace("header.") + base64.RawURLEncoding.EncodeToString([]byte(replace(payload))) + ".signature"
	}
	fresh := token(0, 90*day)
	for name, test := range map[string]struct {
		stored, fresh string
		kept          bool
	}{
		"recent":                {token(59*time.Minute, 90*day), fresh, true},
		"an hour old":           {token(time.Hour, 90*day), fresh, false},
		"short and recent":      {token(5*time.Minute, time.Hour), token(0, time.Hour), true},
		"short, a tenth used":   {token(6*time.Minute, time.Hour), token(0, time.Hour), false},
		"lifetime shortened":    {fresh, token(0, day), false},
		"another signing key":   {token(0, 90*day, "header", "other"), fresh, false},
		"account created again": {token(0, 90*day, `"account"`, `"other"`), fresh, false},
		"another issuer":        {token(0, 90*day, "issuer", "other"), fresh, false},
		"another audience":      {token(0, 90*day, "audience", "other"), fresh, false},
		"damaged":               {token(0, 90*day, "{", ""), fresh, false},
		"none":                  {"", fresh, false},
		"opaque":                {"a", "b", false},
	} {
		if got := readClaims(test.stored).asGoodAs(readClaims(test.fresh)); got != test.kept {
			t.Errorf("%s: kept is %t", name, got)
		}
	}
}

func TestTokenExpiresSoon(t *testing.T) {
	for _, test := range []struct {
		age, lifetime, wanted time.Duration
		soon                  bool
	}{
		{59 * day, 90 * day, 90 * day, false},
		{61 * day, 90 * day, 90 * day, true},
		{0, time.Hour, time.Hour, false},
		{0, time.Hour, 90 * day, true},
		// The cluster grants less than is wanted.
		{0, day, 90 * day, false},
	} {
		token := claims{IssuedAt: start.Unix(), Expiry: start.Add(test.lifetime).Unix()}
		if got := token.expiresSoon(test.wanted, start.Add(test.age)); got != test.soon {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
