import { Module } from '@nestjs/common';
import { Migrations } from '../../common/database/index.js';
import { CreateReservations1798675200060 } from './migrations/create-reservations.js';
import { ReservationsService } from './reservations.service.js';

@Migrations(CreateReservations1798675200060)
@Module({ providers: [ReservationsService], exports: [ReservationsService] })
export class ReservationsModule {}
