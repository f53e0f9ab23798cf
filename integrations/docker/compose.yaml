# Untested: this file has not been run. Ollama publishes no port, so the gateway is the only way in.
#
#   export JOSTLE_API_KEYS=$(openssl rand -hex 24)
#   docker compose --file integrations/docker/compose.yaml up --detach
#   docker compose --file integrations/docker/compose.yaml exec ollama ollama pull llama3.1
services:
  ollama:
    image: ollama/ollama
    environment:
      OLLAMA_NO_CLOUD: "1"
      OLLAMA_NUM_PARALLEL: "4"
    volumes:
      - models:/root/.ollama
    restart: unless-stopped

  jostle:
    build:
      context: ../..
      dockerfile: integrations/docker/Dockerfile
    command: ["--upstream", "http://ollama:11434"]
    environment:
      JOSTLE_API_KEYS: ${JOSTLE_API_KEYS:?set it to one or more keys, separated by commas}
    networks:
      default:
        # Other containers use this name, which passes the gateway's Host check.
        aliases: [jostle.internal]
    ports:
      - 127.0.0.1:11435:11435
    depends_on: [ollama]
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  models:
