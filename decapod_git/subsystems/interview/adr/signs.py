"""What in a repository points to each of the choices that the interview offers."""

from typing import NamedTuple


class Signs(NamedTuple):
    """What points to one choice.

    - `packages` are names of dependencies, with spaces between. A Go module counts by its path
      without the host and the version.
    - `files` is a regular expression for a path.
    - `lines` has regular expressions for a path and for a line in it, and what such a file does.
    """

    packages: str = ""
    files: str = ""
    lines: tuple[tuple[str, str, str], ...] = ()


_COMPOSE = r"(^|/)(docker-)?compose[\w.-]*\.ya?ml$"


def _image(names: str, product: str) -> tuple[str, str, str]:
    return _COMPOSE, rf"^ *image: *[\"']?([\w.-]+/)*({names})([:@\"' ]|$)", f"starts {product}"


SIGNS = {
    "kind": {
        "command-line tool": Signs(
            "click typer commander yargs clap thor spf13/cobra urfave/cli",
            lines=(
                (r"^pyproject\.toml$", r"^\[(project|tool\.poetry)\.scripts\]", "adds a command"),
                (r"^package\.json$", r'^[ \t]{0,4}"bin" *:', "adds a command"),
            ),
        ),
        "library": Signs(
            files=r"^(src/lib\.rs|[^/]+\.gemspec|(src/)?[^/]+/py\.typed)$",
            lines=((r"^package\.json$", r'^[ \t]{0,4}"(exports|types)" *:', "exports an API"),),
        ),
        "web service": Signs(
            "fastapi flask starlette litestar djangorestframework express fastify koa hono "
            "@nestjs/core axum actix-web sinatra gin-gonic/gin labstack/echo go-chi/chi"
        ),
        "web application": Signs("django rails next nuxt @sveltejs/kit @angular/core"),
        "data pipeline": Signs("apache-airflow apache-beam dagster prefect luigi dbt-core pyspark"),
        "desktop or mobile app": Signs(
            "electron react-native expo tauri pyqt5 pyqt6 pyside6 kivy",
            r"(^|/)(AndroidManifest\.xml|project\.pbxproj)$",
        ),
    },
    "datastore": {
        "SQLite": Signs(
            "aiosqlite sqlite-utils sqlite3 better-sqlite3 rusqlite mattn/go-sqlite3",
            lines=(
                (r"\.py$", r"^ *(import|from) sqlite3\b", "imports `sqlite3`"),
                (r"\.[cm]?[jt]s$", r"[\"']node:sqlite[\"']", "imports `node:sqlite`"),
            ),
        ),
        "PostgreSQL": Signs(
            "psycopg psycopg2 psycopg2-binary asyncpg pg8000 pg postgres tokio-postgres "
            "jackc/pgx lib/pq",
            lines=(_image("postgres|postgis", "PostgreSQL"),),
        ),
        "MySQL": Signs(
            "mysqlclient pymysql aiomysql mysql-connector-python mysql mysql2 go-sql-driver/mysql",
            lines=(_image("mysql", "MySQL"),),
        ),
        "a document store": Signs(
            "pymongo motor mongoengine mongodb mongoose mongoid google-cloud-firestore",
            lines=(_image("mongo", "MongoDB"),),
        ),
        "object storage": Signs(
            "minio s3fs google-cloud-storage azure-storage-blob @aws-sdk/client-s3 aws-sdk-s3",
            lines=(_image("minio", "MinIO"),),
        ),
    },
    "authentication": {
        "single sign-on": Signs(
            "authlib python3-saml mozilla-django-oidc openid-client @node-saml/passport-saml "
            "openidconnect omniauth coreos/go-oidc"
        ),
        "passwords": Signs("bcrypt bcryptjs argon2 argon2-cffi passlib passport-local"),
        "e-mailed links": Signs("django-sesame passport-magic-login"),
        "API keys": Signs("djangorestframework-api-key passport-headerapikey"),
    },
    "interface": {
        "a JSON API over HTTP": Signs(
            "fastapi djangorestframework flask-restful", r"(^|/)(openapi|swagger)\.(ya?ml|json)$"
        ),
        "server-rendered pages": Signs("ejs pug", r"(^|/)(templates|views)/.*\.(html|erb)$"),
        "GraphQL": Signs(
            "graphql graphene strawberry-graphql ariadne @apollo/server async-graphql "
            "99designs/gqlgen",
            r"\.graphqls?$",
        ),
        "gRPC": Signs(
            "grpcio @grpc/grpc-js tonic grpc",
            lines=((r"\.proto$", r"^service ", "declares a service"),),
        ),
        "a message queue": Signs("pika aio-pika amqplib kafka-python confluent-kafka kafkajs"),
    },
    "deployment": {
        "a single server": Signs(lines=((r"\.service$", r"^ExecStart=", "is a systemd unit"),)),
        "a managed container service": Signs(
            files=r"(^|/)(task-definition\.json|Dockerrun\.aws\.json)$"
        ),
        "Kubernetes": Signs(
            files=r"(^|/)(Chart|kustomization)\.yaml$",
            lines=((r"\.ya?ml$", r"^kind: *(Deployment|StatefulSet)\b", "declares a workload"),),
        ),
        "serverless functions": Signs(
            "mangum chalice azure-functions functions-framework serverless-http",
            r"(^|/)(serverless\.ya?ml|samconfig\.toml)$",
        ),
        "a hosting platform": Signs(
            files=r"(^|/)(Procfile|fly\.toml|render\.yaml|vercel\.json|netlify\.toml)$"
        ),
    },
    "distribution": {
        "a package registry": Signs(
            lines=(
                (r"^pyproject\.toml$", r"^\[build-system\]", "says how to build a package"),
                (r"^package\.json$", r'^[ \t]{0,4}"files" *:', "lists the files to publish"),
                (
                    r"^(\.github/workflows/.*|\.gitlab-ci\.yml)$",
                    r"^[^#]*(pypi-publish|twine upload|\b(npm|cargo|uv|poetry) publish|gem push)",
                    "publishes a package",
                ),
            )
        ),
        "downloadable binaries": Signs(files=r"^(\.goreleaser\.ya?ml|dist-workspace\.toml)$"),
        "an app store": Signs(files=r"(^|/)(fastlane/Fastfile|snapcraft\.yaml)$"),
    },
}
