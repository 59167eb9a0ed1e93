package telemetry

import (
	"io"
	stdlog "log"
	"regexp"
	"strings"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// The level error keeps warnings too: they are few, and say that a setting is not in force.
var levels = map[string]zapcore.Level{"debug": zap.DebugLevel, "info": zap.InfoLevel, "error": zap.WarnLevel}

// SetupLog makes the logger of the process, from the configuration's logLevel and logFormat.
func SetupLog(out io.Writer, level, format string) logr.Logger {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime, settings.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(settings)
	if format == "text" {
		encoder = zapcore.NewConsoleEncoder(settings)
	}
	log := zapr.NewLogger(zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), levels[level])))
	ctrllog.SetLogger(log)
	klog.SetLogger(log.WithName("client-go"))
	stdlog.SetFlags(0)
	stdlog.SetOutput(lineWriter{log.WithName("net/http")})
	return log.WithName("admission-controller")
}

// callersFault matches what any caller can cause at will. Every TCP probe aborts a handshake.
var callersFault = regexp.MustCompile(
	`^(http: TLS handshake error|http2: (server|received GOAWAY)|timeout waiting for)`)

// lineWriter takes what net/http logs.
type lineWriter struct{ log logr.Logger }

func (w lineWriter) Write(line []byte) (int, error) {
	log, message := w.log, strings.TrimSpace(string(line))
	if callersFault.MatchString(message) {
		log = log.V(1)
	}
	log.Info(message)
	return len(line), nil
}
