/* What each request does. */
#ifndef ARENITE_SERVER_COMMANDS_H
#define ARENITE_SERVER_COMMANDS_H

#include "arenite/server.h"

/* Carries out a request, and fills in the kind and the body of server->reply. */
void arn_server_execute(arn_server *server, const arn_frame *request);

#endif
